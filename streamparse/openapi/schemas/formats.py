"""The formats that the server checks, as patterns in Go's syntax. None is stricter than the server.

A validator's own idea of a `format` often is: to kubeconform, `/healthz` is no `uri`.
"""

_HEX = "[0-9A-Fa-f]"
_DAY = "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
_BY_FOUR = "0[48]|[2468][048]|[13579][26]"
_DATE = f"([0-9]{{4}}-({_DAY})|([0-9]{{2}}({_BY_FOUR})|(00|{_BY_FOUR})00)-02-29)"
_TIME = "([01][0-9]|2[0-3])(:[0-5][0-9]){2}(.[0-9]+)?([Zz]|[-+][0-9]{2}:[0-9]{2})"
_OCTET = "0*(25[0-5]|2[0-4][0-9]|1?[0-9]{1,2})"
_IPV4 = rf"{_OCTET}(\.{_OCTET}){{3}}"
_IPV6 = f"{_HEX}*:[0-9A-Fa-f:.]+"
_BASE64 = "[A-Za-z0-9+/]"


def _uuid(version: str = _HEX, variant: str = _HEX) -> str:
    return f"^{_HEX}{{8}}-?{_HEX}{{4}}-?{version}{_HEX}{{3}}-?{variant}{_HEX}{{3}}-?{_HEX}{{12}}$"


_PATTERNS = {
    "bsonobjectid": f"^{_HEX}{{24}}$",
    "byte": f"^({_BASE64}{{4}})*{_BASE64}{{2}}(==|{_BASE64}=|{_BASE64}{{2}})$",
    "cidr": f"^({_IPV4}|{_IPV6})/[0-9]+$",
    "date": f"^{_DATE}$",
    "datetime": f"^{_DATE}[Tt]{_TIME}($|[Tt])",
    "duration": r"^[-+]?0$|[0-9][.\s]*[A-Za-z\x{b5}\x{3bc}]",
    "email": "(?s).@.",
    "hexcolor": f"^#?({_HEX}{{3}}){{1,2}}$",
    "hostname": r"^[^\x00-#%-*,/:;?@\[-\]_{}\x7f]{1,255}$",
    "ipv4": f"^([0-9A-Fa-f:]*:)?{_IPV4}$",
    "ipv6": f"^{_IPV6}$",
    "mac": f"^{_HEX}{{2}}[-.:0-9A-Fa-f]{{10,57}}$",
    "uri": r"^(\*(\?|$)|(/|[A-Za-z][-+.0-9A-Za-z]*:)[^\x00-\x1f\x7f]*$)",
    "uuid": _uuid(),
    "uuid3": _uuid("3"),
    "uuid4": _uuid("4", "[89ABab]"),
    "uuid5": _uuid("5", "[89ABab]"),
}


def format_pattern(name: str) -> str | None:
    return _PATTERNS.get(name.replace("-", ""))
