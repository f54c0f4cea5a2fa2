"""The events of ijson's `yajl`, and the values of streamparse's reader."""

from ijson.backends.yajl import *  # noqa: F403

from streamparse.ijson.reading import *  # noqa: F403
