"""Steps and filters from jsonpath-rfc9535's syntax tree. Its own evaluator is too slow to use."""

import operator
from collections.abc import Callable, Hashable
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

import jsonpath_rfc9535 as jsonpath
from jsonpath_rfc9535 import filter_expressions as syntax
from jsonpath_rfc9535 import selectors
from jsonpath_rfc9535.filter_expressions import NOTHING
from jsonpath_rfc9535.segments import JSONPathRecursiveDescentSegment, JSONPathSegment

from streamparse._reader.decode.matching import finder
from streamparse._reader.path.steps import Filter, Step
from streamparse.errors import PathError

Getter: TypeAlias = Callable[[Any], Any]

_NUMBERS = frozenset({int, float})
_STRINGS = frozenset({str})
_OPERATORS = {
    "==": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_filters: WeakValueDictionary[Hashable, Filter] = WeakValueDictionary()


class NotJsonPath(Exception):
    pass


def parse(path: str) -> tuple[Step, ...]:
    try:
        return _steps(jsonpath.compile(path))
    except jsonpath.JSONPathError as error:
        raise NotJsonPath(str(error)) from None
    except PathError:
        raise
    except (OverflowError, ValueError):
        raise NotJsonPath("a number in it is too large") from None
    except RecursionError:
        raise NotJsonPath("it is nested too deeply") from None


def _steps(query: jsonpath.JSONPathQuery) -> tuple[Step, ...]:
    return tuple(map(_step, query.segments))


def _step(segment: JSONPathSegment) -> Step:
    def chosen(kind: type) -> list[Any]:
        return [selector for selector in segment.selectors if isinstance(selector, kind)]

    wildcards = len(chosen(selectors.WildcardSelector))
    slices = [selector.slice for selector in chosen(selectors.SliceSelector)]
    return Step(
        names=tuple(selector.name for selector in chosen(selectors.NameSelector)),
        indexes=tuple(selector.index for selector in chosen(selectors.IndexSelector)),
        slices=tuple((s.start, s.stop, s.step) if s.step != 0 else (0, 0, 1) for s in slices),
        filters=tuple(_filter(s.expression.expression) for s in chosen(selectors.FilterSelector)),
        every_member=wildcards,
        every_element=wildcards,
        descendants=isinstance(segment, JSONPathRecursiveDescentSegment),
    )


def _filter(node: syntax.Expression) -> Filter:
    """Equal filters are one function, so that `rows` can see which steps two paths share."""
    return _filters.setdefault(_outline(node), _test(node))


def _outline(node: syntax.Expression) -> Hashable:
    if isinstance(node, syntax.FilterQuery):
        return _relative_steps(node)
    if isinstance(node, syntax.FilterExpressionLiteral):
        return type(node), _literal(node)
    operands = [getattr(node, side) for side in ("left", "right") if hasattr(node, side)]
    operands += getattr(node, "args", ())
    details = [getattr(node, name, None) for name in ("operator", "name")]
    return type(node), *details, *map(_outline, operands)


def _test(node: syntax.Expression) -> Filter:
    if isinstance(node, syntax.LogicalExpression):
        left, right = _test(node.left), _test(node.right)
        if node.operator == "&&":
            return lambda value: left(value) and right(value)
        return lambda value: left(value) or right(value)
    if isinstance(node, syntax.PrefixExpression):
        return _negate(_test(node.right))
    if isinstance(node, syntax.ComparisonExpression):
        if node.operator == "!=":
            return _negate(_compare(node.left, "==", node.right))
        return _compare(node.left, node.operator, node.right)
    if isinstance(node, syntax.FunctionExtension):
        return _getter(node)
    assert isinstance(node, syntax.FilterQuery)
    if node.query.singular_query():
        get = _getter(node)
        return lambda value: get(value) is not NOTHING
    find = finder(_relative_steps(node))
    return lambda value: bool(find(value))


def _literal(node: syntax.FilterExpressionLiteral[Any]) -> Any:
    # The library reads an integer through a float, which would turn a 64-bit id into another.
    if isinstance(node, syntax.IntegerLiteral) and node.token.value.lstrip("-").isdigit():
        return int(node.token.value)
    return node.value


def _negate(test: Filter) -> Filter:
    return lambda value: not test(value)


def _compare(left: syntax.Expression, symbol: str, right: syntax.Expression) -> Filter:
    holds, get_left, get_right = _OPERATORS[symbol], _getter(left), _getter(right)
    if isinstance(right, syntax.StringLiteral | syntax.IntegerLiteral | syntax.FloatLiteral):
        literal = _literal(right)
        kinds = _STRINGS if isinstance(literal, str) else _NUMBERS
        return lambda value: type(found := get_left(value)) in kinds and holds(found, literal)

    def test(value: Any) -> bool:
        first, second = get_left(value), get_right(value)
        if {type(first), type(second)} <= _NUMBERS or type(first) is type(second) is str:
            return bool(holds(first, second))
        return "=" in symbol and _equal(first, second)

    return test


def _equal(first: Any, second: Any) -> bool:
    """As `==`, except that `true` is not 1."""
    pairs = [(first, second)]
    while pairs:
        first, second = pairs.pop()
        if type(first) is type(second) is list and len(first) == len(second):
            pairs += zip(first, second, strict=True)
        elif type(first) is type(second) is dict and first.keys() == second.keys():
            pairs += [(value, second[name]) for name, value in first.items()]
        elif (type(first) is bool) != (type(second) is bool) or first != second:
            return False
    return True


def _getter(node: syntax.Expression) -> Getter:
    """A function from the value under test to the node's one value, or to NOTHING."""
    if isinstance(node, syntax.FilterExpressionLiteral):
        literal = _literal(node)
        return lambda _: literal
    if isinstance(node, syntax.FunctionExtension):
        return _function(node)
    getters = [_child_getter(step) for step in _relative_steps(node)]
    if len(getters) == 1:
        return getters[0]

    def get(value: Any) -> Any:
        for getter in getters:
            value = getter(value)
        return value

    return get


def _child_getter(step: Step) -> Getter:
    if step.names:
        (name,) = step.names
        return lambda value: value.get(name, NOTHING) if type(value) is dict else NOTHING
    (index,) = step.indexes
    return lambda value: (
        value[index] if type(value) is list and -len(value) <= index < len(value) else NOTHING
    )


def _function(node: syntax.FunctionExtension) -> Getter:
    if node.name in ("count", "value"):
        find = finder(_relative_steps(node.args[0]))
        if node.name == "count":
            return lambda value: len(find(value))
        return lambda value: found[0] if len(found := find(value)) == 1 else NOTHING
    function = jsonpath.DEFAULT_ENV.function_extensions[node.name]
    arguments = [_getter(argument) for argument in node.args]

    def call(value: Any) -> Any:
        try:
            return function(*[get(value) for get in arguments])
        except UnicodeEncodeError:  # A lone surrogate makes a pattern invalid, so nothing matches.
            return False

    return call


def _relative_steps(node: syntax.Expression) -> tuple[Step, ...]:
    if not isinstance(node, syntax.RelativeFilterQuery):
        raise PathError(
            f"{node} in a filter needs the whole document, so one pass cannot answer it; "
            "read that value with first(), and put it in the filter"
        )
    return _steps(node.query)
