"""The types that every custom resource refers to, such as ObjectMeta, in our own words."""

from functools import cache

from streamparse.openapi.crd.structural import LIST_TYPE, Schema
from streamparse.openapi.generate.dialects import GROUP_VERSION_KIND, Dialect

META = "io.k8s.apimachinery.pkg.apis.meta.v1."
AUTOSCALING = "io.k8s.api.autoscaling.v1."


def _string(description: str, **more: object) -> Schema:
    return {"description": description, "type": "string", **more}


def _flag(description: str) -> Schema:
    return {"description": description, "type": "boolean"}


def _integer(bits: int, description: str, **more: object) -> Schema:
    return {"description": description, "type": "integer", "format": f"int{bits}", **more}


def _array(description: str, items: Schema, list_type: str = "atomic") -> Schema:
    return {"description": description, "type": "array", "items": items, LIST_TYPE: list_type}


def _object(description: str, **properties: Schema) -> Schema:
    described = {"description": description, "type": "object"}
    return {**described, "properties": properties} if properties else described


def _kind(group: str, kind: str) -> Schema:
    return {GROUP_VERSION_KIND: [{"group": group, "kind": kind, "version": "v1"}]}


TYPE_FIELDS = {
    "apiVersion": _string("The API group and version that this object is written in."),
    "kind": _string("The name of this object's type, in CamelCase."),
}


@cache
def resource_fields(dialect: Dialect) -> dict[str, Schema]:
    """The three properties that the server gives every resource, whatever its CRD says."""
    description = "The object's name, labels and other bookkeeping."
    return TYPE_FIELDS | {
        "metadata": dialect.reference(META + "ObjectMeta", description=description)
    }


@cache
def standard_types(dialect: Dialect, with_scale: bool = True) -> dict[str, Schema]:
    """The definitions by their full names. The result is shared: do not change it."""
    meta = _object_meta(dialect) | _request_types(dialect) | _answer_types(dialect)
    scale = _scale_types(dialect) if with_scale else {}
    return {META + name: schema for name, schema in meta.items()} | {
        AUTOSCALING + name: schema for name, schema in scale.items()
    }


def _default(dialect: Dialect, value: object) -> Schema:
    return {"default": value} if dialect is Dialect.V3 else {}


def _object_meta(dialect: Dialect) -> dict[str, Schema]:
    blank, empty = _default(dialect, ""), _default(dialect, {})
    text = {"type": "string", **blank}
    merged = {"x-kubernetes-patch-strategy": "merge"}
    owners = _array(
        "The objects that own this one. It is collected once all of them are gone.",
        dialect.reference(META + "OwnerReference", **empty),
        "map",
    )
    by_uid = {"x-kubernetes-list-map-keys": ["uid"], "x-kubernetes-patch-merge-key": "uid"}

    def time(description: str) -> Schema:
        return dialect.reference(META + "Time", description=description)

    return {
        "ObjectMeta": _object(
            "What identifies a stored object, and what the server records about it.",
            annotations=_object("Free-form notes for tools. Selectors cannot match them.")
            | {"additionalProperties": text},
            creationTimestamp=time("When the server first stored the object."),
            deletionGracePeriodSeconds=_integer(64, "Seconds allowed for a deletion under way."),
            deletionTimestamp=time("Set by the server on deletion: when the object is due to go."),
            finalizers=_array("Clean-ups that must finish before removal.", text, "set") | merged,
            generateName=_string("A prefix from which the server makes a name, if none is given."),
            generation=_integer(64, "Goes up each time that the desired state changes."),
            labels=_object("Short tags that selectors match.") | {"additionalProperties": text},
            managedFields=_array(
                "Which client last set which fields, for server-side apply.",
                dialect.reference(META + "ManagedFieldsEntry", **empty),
            ),
            name=_string("Fixed at creation, and unique for this kind in its namespace."),
            namespace=_string("Where the object lives. Cluster-wide objects have none."),
            ownerReferences=owners | by_uid | merged,
            resourceVersion=_string("An opaque token that changes with every write."),
            selfLink=_string("No longer filled in."),
            uid=_string("Tells this object from any other that ever had its name."),
        ),
        "ManagedFieldsEntry": _object(
            "The fields that one client manages through one kind of operation.",
            apiVersion=_string("The API version in which the fields are named."),
            fieldsType=_string("How the fields are written down; always FieldsV1."),
            fieldsV1=dialect.reference(META + "FieldsV1", description="The fields themselves."),
            manager=_string("The client's name."),
            operation=_string("Apply or Update."),
            subresource=_string("The subresource written to, or nothing for the object itself."),
            time=time("When this client last changed the fields."),
        ),
        "OwnerReference": _object(
            "Points at an owner, which is cluster-wide or in the same namespace.",
            apiVersion=_string("The owner's API group and version.", **blank),
            blockOwnerDeletion=_flag("Whether a foreground deletion of the owner waits for this."),
            controller=_flag("Whether this owner is the one that manages the object."),
            kind=_string("The owner's kind.", **blank),
            name=_string("The owner's name.", **blank),
            uid=_string("The owner's uid.", **blank),
        )
        | {"required": ["apiVersion", "kind", "name", "uid"], "x-kubernetes-map-type": "atomic"},
        "FieldsV1": _object("A set of fields, written as a tree of their names and keys."),
        "Time": _string("A moment, written as in RFC 3339.", format="date-time"),
    }


DELETE_OPTIONS = {
    "dryRun": "All checks the request and stores nothing.",
    "gracePeriodSeconds": "Seconds that the object gets to shut down; 0 is at once.",
    "ignoreStoreReadErrorWithClusterBreakingPotential": (
        "Remove an object that the server cannot read, skipping finalizers and preconditions. "
        "Whatever relies on the object may break."
    ),
    "orphanDependents": "An old way to leave owned objects behind; use propagationPolicy.",
    "propagationPolicy": "What becomes of owned objects: Orphan, Background or Foreground.",
}


def _request_types(dialect: Dialect) -> dict[str, Schema]:
    about = DELETE_OPTIONS
    unsafe = "ignoreStoreReadErrorWithClusterBreakingPotential"
    return {
        "DeleteOptions": _object(
            "How a deletion is to be carried out.",
            **TYPE_FIELDS,
            dryRun=_array(about["dryRun"], {"type": "string", **_default(dialect, "")}),
            gracePeriodSeconds=_integer(64, about["gracePeriodSeconds"]),
            **{unsafe: _flag(about[unsafe])},
            orphanDependents=_flag(about["orphanDependents"]),
            preconditions=dialect.reference(
                META + "Preconditions", description="Delete only if these hold."
            ),
            propagationPolicy=_string(about["propagationPolicy"]),
        )
        | _kind("", "DeleteOptions"),
        "Preconditions": _object(
            "What the stored object must match for a request to go ahead.",
            resourceVersion=_string("The resourceVersion that it must have."),
            uid=_string("The uid that it must have."),
        ),
        "Patch": _object("A change, in the format that the request's Content-Type names."),
    }


def _answer_types(dialect: Dialect) -> dict[str, Schema]:
    empty = _default(dialect, {})
    details = dialect.reference(META + "StatusDetails", description="More about the reason.")
    return {
        "ListMeta": _object(
            "Where a list stands in the server's history, and how to get the rest of it.",
            **{"continue": _string("Present if there is another page: the token that gets it.")},
            remainingItemCount=_integer(64, "Roughly how many items the later pages hold."),
            resourceVersion=_string("The moment that the list shows; a watch can start there."),
            selfLink=_string("No longer filled in."),
        ),
        "Status": _object(
            "The outcome of a request that has no object to answer with.",
            **TYPE_FIELDS,
            code=_integer(32, "The matching HTTP status."),
            details=details | {LIST_TYPE: "atomic"},
            message=_string("The outcome, for people to read."),
            metadata=dialect.reference(META + "ListMeta", description="List bookkeeping.", **empty),
            reason=_string("Why it failed, as one word for programs to test."),
            status=_string("Success or Failure."),
        )
        | _kind("", "Status"),
        "StatusCause": _object(
            "One of the things that were wrong with a request.",
            field=_string("The path of the field at fault."),
            message=_string("The fault, for people to read."),
            reason=_string("The fault, as one word for programs to test."),
        ),
        "StatusDetails": _object(
            "Which object a Status is about, and what went wrong with it.",
            causes=_array("Each fault found.", dialect.reference(META + "StatusCause", **empty)),
            group=_string("The object's API group."),
            kind=_string("The object's kind or resource."),
            name=_string("The object's name."),
            retryAfterSeconds=_integer(32, "How long to wait before trying again."),
            uid=_string("The object's uid."),
        ),
    }


def _scale_types(dialect: Dialect) -> dict[str, Schema]:
    zero = _default(dialect, 0)

    def part(name: str, description: str) -> Schema:
        return dialect.reference(name, description=description, **_default(dialect, {}))

    return {
        "Scale": _object(
            "A view of an object that shows only its number of replicas.",
            **TYPE_FIELDS,
            metadata=part(META + "ObjectMeta", "Identifies the object that is scaled."),
            spec=part(AUTOSCALING + "ScaleSpec", "What is wanted."),
            status=part(AUTOSCALING + "ScaleStatus", "What was last seen."),
        )
        | _kind("autoscaling", "Scale"),
        "ScaleSpec": _object(
            "The size that an object should have.",
            replicas=_integer(32, "How many replicas there should be.", **zero),
        ),
        "ScaleStatus": _object(
            "The size that an object has.",
            replicas=_integer(32, "How many replicas there are.", **zero),
            selector=_string("A label selector that finds the replicas."),
        )
        | {"required": ["replicas"]},
    }
