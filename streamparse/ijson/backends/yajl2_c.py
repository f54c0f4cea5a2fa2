"""The events of ijson's `yajl2_c`, and the values of streamparse's reader."""

from ijson.backends.yajl2_c import *  # noqa: F403

from streamparse.ijson.reading import *  # noqa: F403
