"""The events of ijson's `yajl2`, and the values of streamparse's reader."""

from ijson.backends.yajl2 import *  # noqa: F403

from streamparse.ijson.reading import *  # noqa: F403
