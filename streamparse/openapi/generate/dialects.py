"""How OpenAPI v2 and v3 differ in the way they refer to a definition."""

from enum import Enum

from streamparse.openapi.crd.structural import Schema

GROUP_VERSION_KIND = "x-kubernetes-group-version-kind"


class Dialect(Enum):
    V2 = "#/definitions/"
    V3 = "#/components/schemas/"

    def reference(self, name: str, **siblings: object) -> Schema:
        """A schema that stands for the definition `name`. v3 allows nothing beside `$ref`."""
        target = {"$ref": self._value_ + name}
        if siblings and self is Dialect.V3:
            return {**siblings, "allOf": [target]}
        return {**siblings, **target}
