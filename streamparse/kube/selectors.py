"""Namespaces and selectors: written for the server, and parsed for lookups in a cache."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias


class LabelSelector(Protocol):
    """Such as the official client's `V1LabelSelector`."""

    @property
    def match_labels(self) -> Any: ...


Selector: TypeAlias = str | Mapping[str, Any] | LabelSelector | None
"""kubectl's syntax, such as `tier=web,env in (a,b)`; names with the values that they must have; or,
for labels, the `spec.selector` of a Deployment or the like."""

_NAME = r"[\w./-]+"
_VALUE = r"[\w.-]*"
_REQUIREMENT = re.compile(
    rf"""\s*(?: !\s*(?P<absent>{_NAME})
             | (?P<name>{_NAME})
               (?: \s*(?P<sign>==?|!=)\s*(?P<value>{_VALUE})
                 | \s*(?P<order>[<>])\s*(?P<bound>\d+)
                 | \s+(?P<word>in|notin)\s*\((?P<values>[\w.\s,-]*)\) )?
         )\s*(?:,(?!\s*\Z)|\Z)""",
    re.VERBOSE | re.ASCII,
)
_OPERATORS = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}
_INT64_END = 2**63


class Requirement(NamedTuple):
    """The label `name` has one of `values`, or any value if that is None. Or, `negated`, not so.

    A range stands for the labels that spell a number in it.
    """

    name: str
    values: list[str] | range | None
    negated: bool


def namespace_name(namespace: str | None) -> str:
    """The server answers for a namespace that cannot exist with an empty list, so check here."""
    if namespace is not None and not isinstance(namespace, str):
        raise TypeError(
            f"namespace must be one name, not {namespace!r}; for several, make one call for each, "
            "or leave namespace out for all of them"
        )
    if namespace and not re.fullmatch(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", namespace):
        raise ValueError(
            f"{namespace!r} cannot be the name of a namespace; give one name in lower case, "
            "or leave namespace out for all of them"
        )
    return namespace or ""


def label_selector(labels: Selector) -> str:
    if labels is None or isinstance(labels, str):
        return labels or ""
    pairs = _member(labels, "matchLabels", "match_labels")
    expressions = _member(labels, "matchExpressions", "match_expressions")
    parts = ("matchLabels", "match_labels", "matchExpressions", "match_expressions")
    if isinstance(labels, Mapping):
        if not all(name in parts and not isinstance(labels[name], str) for name in labels):
            pairs, expressions = labels, None
    elif not any(hasattr(labels, name) for name in parts):
        raise TypeError(
            f"labels must be text such as 'tier=web,env in (a,b)', or a dict, not {labels!r}"
        )
    terms = [f"{name}={_label_value(name, value)}" for name, value in (pairs or {}).items()]
    return ",".join([*terms, *map(_expression, expressions or ())])


def field_selector(fields: Selector) -> str:
    if fields is None or isinstance(fields, str):
        return fields or ""
    if not (isinstance(fields, Mapping) and all(isinstance(v, str) for v in fields.values())):
        raise TypeError(
            f"fields must be text such as 'spec.nodeName=a', or a dict of strings, not {fields!r}"
        )
    escaped = {name: re.sub(r"[\\,=]", r"\\\g<0>", value) for name, value in fields.items()}
    return ",".join(f"{name}={value}" for name, value in escaped.items())


def requirements(labels: Selector) -> Iterator[Requirement]:
    text = label_selector(labels).strip()
    position = 0
    while position < len(text):
        if not (match := _REQUIREMENT.match(text, position)):
            raise ValueError(
                f"cannot read the label selector {text!r} from {text[position:]!r} on; expected "
                "a=b, a!=b, a in (b,c), a notin (b,c), a>1, a<1, a or !a"
            )
        position = match.end()
        if match["sign"]:
            yield Requirement(match["name"], [match["value"]], match["sign"] == "!=")
        elif match["order"]:
            bound = int(match["bound"])
            numbers = range(bound) if match["order"] == "<" else range(bound + 1, _INT64_END)
            yield Requirement(match["name"], numbers, False)
        elif match["word"]:
            values = [value.strip() for value in match["values"].split(",")]
            yield Requirement(match["name"], values, match["word"] == "notin")
        else:
            yield Requirement(match["name"] or match["absent"], None, bool(match["absent"]))


def _member(holder: Any, *spellings: str) -> Any:
    """From a dict, as JSON spells it, or from a model."""
    is_dict = isinstance(holder, Mapping)
    found = (holder.get(name) if is_dict else getattr(holder, name, None) for name in spellings)
    return next(filter(None, found), None)


def _expression(expression: Any) -> str:
    name, operator = _member(expression, "key"), _member(expression, "operator")
    values = _member(expression, "values") or []
    if operator not in _OPERATORS or isinstance(values, str) or ("In" in operator) != bool(values):
        raise ValueError(
            f"cannot read {expression!r} in matchExpressions; its operator must be In or NotIn "
            "with a list of values, or Exists or DoesNotExist without"
        )
    return _OPERATORS[operator].format(
        name, ",".join(_label_value(name, v) for v in values or [""])
    )


def _label_value(name: Any, value: Any) -> str:
    if not (isinstance(name, str) and isinstance(value, str)):
        raise TypeError(
            f"{name!r}: {value!r} cannot be a label, whose value is a string; "
            f"for a choice of values, write labels='{name} in (a,b)'"
        )
    # The syntax has no escapes: a comma in a value would start another requirement.
    if not (re.fullmatch(_NAME, name, re.ASCII) and re.fullmatch(_VALUE, value, re.ASCII)):
        raise ValueError(f"{name!r}: {value!r} cannot be a label")
    return value
