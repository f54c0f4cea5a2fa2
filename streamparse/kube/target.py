"""A resource as the caller named it, followed when the server moves it to another version."""

from streamparse.kube.discovery import Discovery
from streamparse.kube.errors import NotServed, UnknownResource, Unsettled
from streamparse.kube.resources import Resource, names_version
from streamparse.kube.stop import Stop


class Target:
    """The name is looked up when it is first needed, so that an event loop need not wait for it."""

    def __init__(
        self, discovery: Discovery, name: str, verbs: tuple[str, ...], found: Resource | None = None
    ) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a resource is named by a string, such as 'pods', not by {name!r}")
        self.is_gone = False
        """Whether the latest 404 was because the cluster no longer has this kind at all."""
        self._discovery = discovery
        self._name = name
        self._verbs = verbs
        self._found = found

    def __str__(self) -> str:
        return str(self._found or self._name)

    def resolve(self, stop: Stop | None = None) -> Resource:
        if self._found is None:
            found = self._discovery.find(self._name, stop)
            if missing := [verb for verb in self._verbs if verb not in found.verbs]:
                allowed = ", ".join(found.verbs)
                raise UnknownResource(f"cannot {missing[0]} {found}: it supports only {allowed}")
            self._found = found
        return self._found

    def follow(self, asked: Resource, refusal: NotServed, stop: Stop | None) -> None:
        """After a 404 for `asked`, find where its kind is served now. Raises if nowhere else."""
        catalog = self._discovery.fresh(stop)
        served = [each for each in catalog.resources if each.group_kind == asked.group_kind]
        self.is_gone = not served and asked.group not in catalog.down
        if self.is_gone or (asked in served and not asked.may_be_custom):
            raise refusal
        if not served or asked in served:
            message = f"{refusal}; {asked.api_version} is listed, but not served at present"
            raise Unsettled(message, refusal.status) from None
        same = [each for each in served if each.version == asked.version]
        if not same and names_version(self._name, asked):
            versions = ", ".join(each.version for each in served)
            message = f"the cluster no longer serves {asked} as {asked.version}, only as {versions}"
            raise UnknownResource(message) from None
        self._found = (same or served)[0]
