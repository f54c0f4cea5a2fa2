"""CRDs and resources written to find where we and a real server disagree."""

import itertools

from tests.openapi.manifests import (
    EMBEDDED,
    INT_OR_STRING,
    INTEGER,
    PRESERVE,
    SCALE,
    STRING,
    array,
    crd,
    mapping,
    record,
    version,
)

NULLABLE = {"nullable": True}
PAIR = [INTEGER, STRING]
EITHER = {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}


def _combinations():
    """Each shape of node with each set of the flags that v2 treats specially, in each position."""
    inner = record(a=STRING, b=STRING | NULLABLE) | {"required": ["a", "b"]}
    shapes = {
        "text": STRING,
        "record": inner,
        "list": array(inner),
        "map": mapping(STRING) | {"required": ["k"]},
        "mapOfNull": mapping(STRING | NULLABLE) | {"required": ["k"]},
        "embedded": inner | EMBEDDED,
        "embeddedKind": record(kind=STRING, a=STRING) | EMBEDDED | {"required": ["kind"]},
    }
    flags = {"": {}, "Null": NULLABLE, "Keep": PRESERVE, "NullKeep": NULLABLE | PRESERVE}
    nodes = {a + b: shapes[a] | flags[b] for a, b in itertools.product(shapes, flags)}
    return record(
        **nodes,
        **{name + "InList": array(node) for name, node in nodes.items()},
        **{name + "InMap": mapping(node) for name, node in nodes.items()},
    ) | {"required": sorted(nodes)}


_KEYWORDS = record(
    port=INT_OR_STRING,
    portNull=INT_OR_STRING | NULLABLE,
    portPair=INT_OR_STRING | {"anyOf": PAIR},
    portWrapped=INT_OR_STRING | {"allOf": [{"anyOf": PAIR}, {"maxLength": 4}]},
    portOther=INT_OR_STRING | {"anyOf": [{"minimum": 1}], "allOf": [{"maxLength": 4}]},
    portAll=INT_OR_STRING | {"allOf": [{"maxLength": 4}]},
    ports=array(INT_OR_STRING),
    anything=PRESERVE,
    bounds={"type": "number", "minimum": -0.0, "maximum": 1e22, "multipleOf": 0.25},
    wide=INTEGER | {"minimum": -(2**63), "maximum": 2**64, "exclusiveMaximum": True},
    whole={"type": "number", "default": 2.0, "enum": [2.0, 1e3, 1e21, 0.5, 2**62 + 1, 2**63]},
    data=PRESERVE
    | {"default": {"z": [1.0, None, {}], "$ref": "#/definitions/x", "é": "<&>\u2028"}},
    choice=STRING | NULLABLE | {"enum": ["", "a", None]},
    shaped=PRESERVE | {"enum": [{"a": [2**53 + 1, True]}]},
    blanks=STRING | {"title": "", "format": "", "pattern": "", "enum": [], "maxLength": None},
    dropped=STRING | {"example": "a", "externalDocs": {"url": "u"}, "x-mine": 1, "readOnly": True},
    zeros=array(STRING) | {"minItems": 0, "maxItems": 0, "uniqueItems": False, "default": []},
    closed=mapping(False),
    open=mapping(True) | {"minProperties": 1, "x-kubernetes-map-type": "atomic"},
    both=record(a=STRING) | {"additionalProperties": True},
    keyed=array(record(id=STRING) | {"required": ["id"]})
    | {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"]},
    logic=record(a=STRING, b=array(STRING))
    | EITHER
    | {
        "not": {},
        "anyOf": [{}, {"properties": {"a": {"minLength": 0, "example": 1}}, "required": []}],
        "allOf": [{"properties": {"b": {"items": {"not": {"enum": ["x"], "pattern": ""}}}}}],
    },
    rules=STRING
    | {
        "maxLength": 9,
        "x-kubernetes-validations": [
            {"rule": "self != 'a'", "message": "", "fieldPath": "", "unknown": 1},
            {"rule": "self != 'b'", "messageExpression": "'no'", "reason": "FieldValueForbidden"},
            {"rule": "self == oldSelf", "optionalOldSelf": False},
            {"rule": "oldSelf.hasValue()", "optionalOldSelf": True},
        ],
    },
    **{name: record(type=STRING) for name in ("items", "description", "nullable", "$ref", "a.b/c")},
)
_SIZED = record(spec=record(replicas=INTEGER, colour=STRING), status=record(replicas=INTEGER))
_SELECTABLE = {"selectableFields": [{"jsonPath": ".spec.colour"}, {"jsonPath": ".spec.replicas"}]}
_OWN_ROOT_FIELDS = record(
    apiVersion=STRING | {"description": "Replaced."},
    metadata=record(name=STRING | {"maxLength": 5}),
    spec=STRING,
) | {"description": "Kept.", "required": ["spec"], "anyOf": [{"required": ["spec"]}]}

ACCEPTED = [
    crd("Shape", "probe.example.com", root=record(spec=_combinations())),
    crd("Keyword", "probe.example.com", root=record(spec=_KEYWORDS)),
    crd(
        "Root",
        "roots.example.com",
        versions=[
            version("v1", {"type": "object"}),
            version("v2", PRESERVE),
            version("v3", _SIZED | PRESERVE | {"description": "Lost in v2."}, **_SELECTABLE),
            version("v4", _SIZED | EMBEDDED),
            version("v5", _OWN_ROOT_FIELDS),
            version("v6", _SIZED | EMBEDDED | PRESERVE),
            version("v7", served=False),
        ],
    ),
    crd(
        "Sized",
        "scaled.example.com",
        versions=[
            version("v1", _SIZED, subresources={"status": {}, "scale": SCALE}, **_SELECTABLE),
            version("v1beta2", _SIZED | {"title": "Older"}, subresources={"scale": SCALE}),
            version("v2alpha1", _SIZED, subresources={"status": None}, deprecated=True),
        ],
    ),
    crd(
        "Wide",
        "scaled.example.com",
        scope="Cluster",
        names={"listKind": "Wides", "shortNames": ["wd"], "singular": "one"},
        versions=[version("v1", _SIZED, subresources={"status": {}, "scale": SCALE})],
    ),
    crd("odd-Kind2x", "4x4.9-a--b.example.com", versions=[version("next-2b")]),
    crd("lower-2x", "probe.k8s.io", scope="Cluster"),
    crd("Thing", "probe.k8s.io"),
    crd("Thing", "k8s.io.example.com", scope="Cluster"),
    crd("Namespace", "probe.example.com"),
    crd("Namespace", "roots.example.com", scope="Cluster"),
    crd("Service", "core.api.k8s.io"),
]

REFUSED = {
    "spec.versions[0].schema.openAPIV3Schema." + problem: crd(root=root)
    for problem, root in {
        'properties.a["$ref"] is not allowed': record(a=STRING | {"$ref": "#/b"}),
        "patternProperties is not allowed": record() | {"patternProperties": {"a": STRING}},
        "properties.a.uniqueItems is not allowed": record(a=array(STRING) | {"uniqueItems": True}),
        "allOf[0].dependencies is not allowed": record() | {"allOf": [{"dependencies": {"a": []}}]},
        "id is not allowed": record() | {"id": "a"},
        "nullable is not allowed at the root": record() | NULLABLE,
        "additionalProperties is not allowed at the root": mapping(STRING),
        "type must be object at the root": STRING,
        "properties.a.items is required for an array": record(a={"type": "array"}),
        "properties.a.items must be a mapping, not a list": record(a=array([STRING])),
        "properties.a.type is required, unless": record(a={"description": "Untyped."}),
        "properties.b.type is required, unless": record(b=None),
        "properties.a.type must be one of": record(a={"type": "null"}),
        "properties.a.type must be text, not a list": record(a={"type": ["string", "null"]}),
        "properties.a.type must be object for an embedded": record(a=STRING | EMBEDDED),
        "properties.a.additionalProperties cannot": record(a=record(b=STRING) | mapping(False)),
        "properties.a.maxLength must be an integer": record(a=STRING | {"maxLength": "5"}),
        "properties.a.minimum must be a number, not true": record(a=INTEGER | {"minimum": True}),
        "required[0] must be text, not true (in YAML": record() | {"required": [True]},
        "description must be text, not 5": record() | {"description": 5},
    }.items()
} | {
    "spec.group must be a lower-case domain name": crd(group="nodot"),
    "spec.names.kind must be up to 63": crd("A_b", names={"plural": "abs"}),
    "spec.names.plural must be up to 63": crd(names={"plural": "Kites"}),
    "spec.names.listKind must differ": crd(names={"listKind": "Kite"}),
    "spec.scope must be Namespaced or Cluster": crd(scope="Global"),
    "spec.preserveUnknownFields must be false": crd(preserveUnknownFields=True),
    "spec.versions[0].name must be up to 63": crd(versions=[version("1.0")]),
    "spec.versions[1].name repeats v1": crd(versions=[version(), version()]),
    "spec.versions[0].schema is required": crd(versions=[{"name": "v1", "served": True}]),
    "spec.versions must have exactly one": crd(versions=[version(), version("v2", storage=True)]),
    "metadata.name must be kites.toys.example.com": crd() | {"metadata": {"name": "kites"}},
}

_OBJECT = {"apiVersion": "v1", "kind": "Thing"}
# Each field's schema, the values that the server takes for it, and those that it refuses.
_FIELDS = {
    "word": (STRING | {"pattern": "^a", "maxLength": 2}, ["a", "aé"], ["b", "abc", 1, {}]),
    "day": (STRING | {"pattern": r"^((?i)su[m-n]|mon)day$"}, ["SuNday", "MONday"], ["monDAY"]),
    "posix": (STRING | {"pattern": r"\A[[:alpha:]_][^[:space:]]*\z"}, ["a1", "_"], ["1", "a b"]),
    "moment": (
        STRING | {"format": "date-time"},
        ["2031-05-06T07:08:09Z", "2031-05-06t07:08:09.5+01:00"],
        ["soon", "2031-05-06", "2031-13-06T07:08:09Z", "2031-05-06T24:08:09Z", ""],
    ),
    "date": (STRING | {"format": "date", "pattern": "^20"}, ["2031-05-06"], ["20", "1931-05-06"]),
    "bytes": (STRING | {"format": "byte"}, ["aGk=", "aGlp"], ["aGk", "a b=", ""]),
    "uuid": (STRING | {"format": "uuid"}, ["a" * 32, "0123ABCD" + "-abcd" * 4 + "0" * 8], ["abc"]),
    "address": (STRING | {"format": "ipv4"}, ["10.0.0.255", "::ffff:1.2.3.4"], ["10.0.0.256", "1"]),
    "address6": (STRING | {"format": "ipv6"}, ["::1", "fe80::A:1"], ["10.0.0.1", "::g"]),
    "network": (STRING | {"format": "cidr"}, ["10.0.0.0/8", "fd00::/64"], ["10.0.0.0", "a/8"]),
    "wait": (STRING | {"format": "duration"}, ["1h30m", "0", "3 days"], ["soon", "5"]),
    "leap": (
        STRING | {"format": "date"},
        ["2032-02-29", "2000-02-29", "2031-12-31"],
        ["2031-02-29", "1900-02-29", "2031-04-31", "2031-05-06\n"],
    ),
    "oddMoment": (STRING | {"format": "datetime"}, ["2031-05-06T07:08:09,5+99:99"], ["soon"]),
    "link": (
        STRING | {"format": "uri"},
        ["/healthz", "*", "https://example.com/a b", "mailto:a", "//a"],
        ["healthz", "", "1a:b", "/a\n"],
    ),
    "mail": (STRING | {"format": "email"}, ["Ops <ops@example.com>", "a@b"], ["ops", "@b", ""]),
    "host": (STRING | {"format": "hostname"}, ["example.com", "é.org", "a+b"], ["a_b", "a b", ""]),
    "zeros": (STRING | {"format": "ipv4"}, ["010.0.0.1"], []),
    "family": (
        STRING | {"oneOf": [{"format": "ipv4"}, {"format": "ipv6"}]},
        ["10.0.0.1", "::1"],
        ["a"],
    ),
    "mac": (STRING | {"format": "mac"}, ["00:1b:63:84:45:E6", "001b.6384.45e6"], ["00:1b", "z"]),
    "colour": (STRING | {"format": "hexcolor"}, ["#fff", "A0B1C2"], ["#ffff", "red"]),
    "objectId": (STRING | {"format": "bsonobjectid"}, ["a" * 24], ["a" * 23]),
    "uuid4": (STRING | {"format": "uuid4"}, ["4" * 16 + "8" * 16], ["4" * 32, "8" * 32]),
    "uuid3": (STRING | {"format": "uuid3"}, ["3" * 32], ["4" * 32]),
    "short": (STRING | {"format": "k8s-short-name"}, ["a-1", "A.b"], []),
    "portFormat": (INT_OR_STRING | {"format": "uuid"}, [80, "a" * 32], ["http"]),
    "unchecked": (STRING | {"format": "regex"}, ["("], []),
    "madeUp": (STRING | {"format": "made-up"}, ["a"], []),
    "level": (INTEGER | {"minimum": 1, "exclusiveMinimum": True}, [2], [1, 2.5, "2", True]),
    "small": (INTEGER | {"format": "int32"}, [2**31], []),
    "large": (INTEGER | {"format": "int64"}, [2**63 - 1], [2**64, -(2**64)]),
    "loneFlag": ({"type": "number", "exclusiveMaximum": True}, [1, 1.5], ["1"]),
    "port": (INT_OR_STRING, [80, "http"], [1.5, True, []]),
    "portNull": (INT_OR_STRING | NULLABLE | {"anyOf": PAIR}, [None, 80], [False]),
    "maybe": (STRING | NULLABLE, [None, "a"], [1]),
    "choice": (STRING | NULLABLE | {"enum": ["a", "a"]}, ["a"], [None, "b"]),
    "either": (record(a=STRING, b=STRING) | EITHER | NULLABLE, [None, {"a": ""}], [{}]),
    "notBoth": (
        record(a=STRING, b=STRING) | {"not": {"properties": {"a": {"enum": ["x"]}}}},
        [{"a": "y", "b": "y"}],
        [{"a": "x", "b": "y"}, {"a": "y", "c": "y"}],
    ),
    "needed": (record(a=STRING) | {"required": ["a", "a"]}, [{"a": ""}], [{}]),
    "filledIn": (
        record(a=STRING | {"default": "x"}, b=STRING) | {"required": ["a", "b"]},
        [{"b": ""}, {"a": None, "b": ""}],
        [{}, {"b": None}, {"a": 1, "b": ""}],
    ),
    "dropped": (STRING | {"enum": ["a"], "not": {"enum": ["b"]}}, [None, "a"], ["b"]),
    "droppedValue": (mapping(STRING), [None, {"k": None}], [{"k": 1}]),
    "droppedChoice": (record(a=STRING, b=STRING) | EITHER, [None, {"a": ""}], [{"a": None}]),
    "nullItem": (array(STRING), [[]], [[None]]),
    "filledItem": (array(STRING | {"default": "x"}), [[None]], [[1]]),
    "properties": (record(properties=STRING), [{"properties": ""}], [{"other": ""}]),
    "bare": ({"type": "object"}, [{}], [{"a": 1}]),
    "table": (mapping(record(a=STRING)), [{"k": {"a": ""}}], [{"k": {"b": ""}}, {"k": 1}]),
    "closed": (mapping(False), [{}], [{"k": 1}]),
    "open": (
        mapping(True),
        [{"k": 1}, {"k": {}}, {"k": [1]}],
        [{"k": {"a": 1}}, {"k": [{"a": 1}]}],
    ),
    "anything": (PRESERVE, [1, "a", {"a": {"b": 1}}, [{"a": 1}]], []),
    "partly": (
        record(inner=record(a=STRING)) | PRESERVE,
        [{"other": {"b": 1}}],
        [{"inner": {"b": 1}}, {"inner": 1}],
    ),
    "keptList": (array(record(a=STRING)) | PRESERVE, [[{"b": 1}]], [[{"a": 1}]]),
    "unique": (array(STRING) | {"x-kubernetes-list-type": "set"}, [["a", "b"]], [["a", "a"]]),
    "embedded": (
        record(spec=STRING) | EMBEDDED,
        [_OBJECT, _OBJECT | {"metadata": {"name": "a", "creationTimestamp": None}}],
        [{}, {"kind": "A"}, _OBJECT | {"b": 1}, _OBJECT | {"metadata": {"nam": "a"}}],
    ),
    "embeddedOpen": (
        {"type": "object"} | EMBEDDED | PRESERVE,
        [_OBJECT | {"b": {"c": 1}}],
        [{"b": 1}, _OBJECT | {"metadata": {"labels": {"a": 1}}}, _OBJECT | {"kind": ""}],
    ),
}
JUDGED = crd(
    "Verdict",
    "verdicts.example.com",
    scope="Cluster",
    versions=[
        version(
            root=record(
                metadata=record(name=STRING | {"maxLength": 8}),
                spec=record(**{name: schema for name, (schema, _, _) in _FIELDS.items()}),
                status=record(phase=STRING) | {"required": ["phase"]},
            ),
            subresources={"status": {}},
        )
    ],
)


def _resource(**members):
    named = {"apiVersion": "verdicts.example.com/v1", "kind": "Verdict", "metadata": {"name": "a"}}
    return {name: value for name, value in (named | members).items() if value is not ...}


def _with_metadata(**members):
    return _resource(metadata={"name": "a", **members})


VALID = [
    *(_resource(spec={name: value}) for name, (_, good, _) in _FIELDS.items() for value in good),
    _resource(metadata={"generateName": "a-"}),
    _resource(spec=None),
    _resource(status={}),
    _resource(status={"phase": 1}),
    _with_metadata(labels={"example.com/a_b": "", "c": "D.e"}, annotations={"f": "any text"}),
    _with_metadata(creationTimestamp=None, labels=None, finalizers=["example.com/a"]),
    _with_metadata(ownerReferences=[_OBJECT | {"name": "b", "uid": "c"}]),
]
INVALID = [
    *(_resource(spec={name: value}) for name, (_, _, bad) in _FIELDS.items() for value in bad),
    _resource(spce={}),
    _resource(spec={"unknown": 1}),
    _resource(status={"unknown": 1}),
    _resource(kind="Other"),
    _resource(kind=...),
    _resource(apiVersion="verdicts.example.com/v2"),
    _resource(metadata=...),
    _resource(metadata={}),
    _with_metadata(name="far-too-long"),
    _with_metadata(name="Not_DNS"),
    _with_metadata(lables={}),
    _with_metadata(labels={"a": 1}),
    _with_metadata(labels={"a": "two words"}),
    _with_metadata(labels={"two words": "a"}),
    _with_metadata(annotations={"a": True}),
    _with_metadata(annotations={"two words": "a"}),
    _with_metadata(ownerReferences=[_OBJECT]),
]
