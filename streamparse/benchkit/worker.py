"""The main loop of a child process: call what arrives on one pipe, and answer on another."""

import os
import pickle
import sys


def serve(requests_fd: int, replies_fd: int) -> None:
    os.set_inheritable(requests_fd, False)
    os.set_inheritable(replies_fd, False)
    with open(requests_fd, "rb") as requests, open(replies_fd, "wb") as replies:
        while header := requests.read(8):
            try:
                function, args = pickle.loads(requests.read(int.from_bytes(header)))
                reply = pickle.dumps((True, function(*args)))
            except BaseException:
                import traceback

                reply = pickle.dumps((False, traceback.format_exc()))
            sys.stdout.flush()
            replies.write(reply)
            replies.flush()
