"""ijson's back ends. Those built on YAJL have `items` and `kvitems` on streamparse's reader."""

from ijson.backends import YAJLImportError as YAJLImportError
