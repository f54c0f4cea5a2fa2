"""Sharing an event loop with other tasks."""

import sys


async def let_others_run() -> None:
    """An `await` that never has to wait would keep the loop for a whole document."""
    if asyncio := sys.modules.get("asyncio"):
        try:
            asyncio.get_running_loop()
        except RuntimeError:  # It is another library's loop.
            return
        await asyncio.sleep(0)
