"""What can go wrong with CRDs and OpenAPI documents."""

import streamparse as sp


class CRDError(sp.Error, ValueError):
    """A CRD, or the file that should hold one, is not what kube-apiserver would accept."""


class NameConflict(CRDError):
    """A CRD asks for a kind or a resource name that another CRD of its group holds."""


class YAMLError(sp.Error, ValueError):
    """Bad YAML. Users get it as a CRDError or a DocumentError, which names the file too."""


class NotInSpec(sp.Error, LookupError):
    """A `Spec` has no CRD or group version of that name."""


class DocumentError(sp.Error, ValueError):
    """A base or a source of `merge` is not an OpenAPI document that fits with the others."""


class SchemaWarning(UserWarning):
    """A pattern is left out of a JSON Schema, since validators would misread it."""


class MergeWarning(UserWarning):
    """Part of a source gave way to an earlier source. `names` lists all that did."""

    def __init__(self, summary: str, names: list[str]) -> None:
        super().__init__(summary, names)
        self.summary = summary
        self.names = names

    def __str__(self) -> str:
        more = f" and {len(self.names) - 3} more" if len(self.names) > 3 else ""
        return f"{self.summary}: {', '.join(self.names[:3])}{more}"
