"""A kind of object, and the names and patterns that stand for one."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import msgspec


class Resource(msgspec.Struct, frozen=True):
    """One version of one kind of object. `group` is empty for the core kinds, such as Pod."""

    group: str
    version: str
    kind: str
    plural: str
    singular: str
    short_names: tuple[str, ...]
    namespaced: bool
    verbs: tuple[str, ...]

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def group_kind(self) -> str:
        """Such as `cert-manager.io/Certificate`, or `Pod`."""
        return f"{self.group}/{self.kind}" if self.group else self.kind

    @property
    def is_secret(self) -> bool:
        return not self.group and self.kind == "Secret"

    @property
    def may_be_custom(self) -> bool:
        """The group of a CRD always has a dot."""
        return "." in self.group

    def __str__(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural


def is_glob(text: str) -> bool:
    return any(sign in text for sign in "*?[")


def is_pattern(text: str) -> bool:
    """Whether it is written as `group/Kind`, rather than as a name that kubectl takes."""
    return "/" in text or is_glob(text)


def select(resources: Sequence[Resource], text: str) -> list[Resource]:
    """The kinds that a name or a pattern stands for, each in its first version in `resources`."""
    if not is_pattern(text):
        return _named(resources, text)[:1]
    kinds: dict[str, Resource] = {}
    for resource in resources:
        names = (resource.group_kind, f"{resource.group or 'core'}/{resource.kind}")
        if any(fnmatchcase(name.lower(), text.lower()) for name in names):
            kinds.setdefault(resource.group_kind, resource)
    return list(kinds.values())


def names_version(text: str, resource: Resource) -> bool:
    """Whether `text`, which stands for `resource`, asks for just that version of it."""
    place = text.lower().partition(".")[2]
    return place.startswith(f"{resource.version}.") and not resource.group.startswith(place)


def names_group(text: str, group: str) -> bool:
    """Whether a name or a pattern points into `group`, whatever kinds that has."""
    text = text.lower()
    if "/" in text:
        return fnmatchcase(group, text.partition("/")[0])
    if is_glob(text):
        return fnmatchcase(f"{group}/", text.partition("*")[0] + "*") and "*" in text
    place = text.partition(".")[2]
    return bool(place) and (group.startswith(place) or group == place.partition(".")[2])


def has_full_name(resource: Resource, name: str) -> bool:
    return name in (resource.plural, resource.singular or resource.plural, resource.kind.lower())


def _named(resources: Sequence[Resource], text: str) -> list[Resource]:
    """`NAME`, `NAME.GROUP` or `NAME.VERSION.GROUP`, best first.

    As in kubectl, a full name beats a short one, and the start of a group will do for all of it.
    """
    name, _, place = text.lower().partition(".")
    named = [r for r in resources if has_full_name(r, name)]
    named += [r for r in resources if name in r.short_names]
    exact = [r for r in named if place in ("", r.group, f"{r.version}.{r.group}")]
    return exact or [r for r in named if r.group.startswith(place)]
