"""Steps and filters from jsonpath-rfc9535's syntax tree. Its own evaluator is too slow to use."""

from typing import Any

import jsonpath_rfc9535 as jsonpath
from jsonpath_rfc9535 import filter_expressions as syntax
from jsonpath_rfc9535 import selectors
from jsonpath_rfc9535.segments import JSONPathRecursiveDescentSegment, JSONPathSegment

from streamparse._reader.path import functions
from streamparse._reader.path.steps import NOTHING, Filter, Operand, Step
from streamparse.errors import PathError

# Each of these is written into generated code only by being looked up here.
_LOGIC = {"&&": " and ", "||": " or "}
_ORDERINGS = {"==": "==", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
# Python's parser takes 200 levels of brackets, and the generated loop needs some of them.
_MAX_NESTING = 50


class NotJsonPath(Exception):
    pass


def parse(path: str) -> tuple[Step, ...]:
    try:
        return tuple(map(_step, jsonpath.compile(path).segments))
    except jsonpath.JSONPathError as error:
        raise NotJsonPath(str(error)) from None
    except PathError:
        raise
    except (OverflowError, ValueError):
        raise NotJsonPath("a number in it is too large") from None
    except RecursionError:
        raise NotJsonPath("it is nested too deeply") from None


def _step(segment: JSONPathSegment) -> Step:
    def chosen(kind: type) -> list[Any]:
        return [selector for selector in segment.selectors if isinstance(selector, kind)]

    wildcards = len(chosen(selectors.WildcardSelector))
    slices = [selector.slice for selector in chosen(selectors.SliceSelector)]
    tests = [selector.expression.expression for selector in chosen(selectors.FilterSelector)]
    return Step(
        names=tuple(selector.name for selector in chosen(selectors.NameSelector)),
        indexes=tuple(selector.index for selector in chosen(selectors.IndexSelector)),
        slices=tuple((s.start, s.stop, s.step) if s.step != 0 else (0, 0, 1) for s in slices),
        filters=tuple(_FilterWriter().filter(test) for test in tests),
        every_member=wildcards,
        every_element=wildcards,
        descendants=isinstance(segment, JSONPathRecursiveDescentSegment),
    )


def _required(node: syntax.Expression) -> tuple[Operand, ...]:
    if isinstance(node, syntax.LogicalExpression) and node.operator == "&&":
        return _required(node.left) + _required(node.right)
    if isinstance(node, syntax.ComparisonExpression) and node.operator != "!=":
        node = node.left if isinstance(node.right, syntax.FilterExpressionLiteral) else node
    if isinstance(node, syntax.RelativeFilterQuery) and node.query.singular_query():
        return (Operand(tuple(map(_step, node.query.segments)), is_singular=True),)
    return ()


class _FilterWriter:
    def __init__(self) -> None:
        self._operands: dict[Operand, int] = {}
        self._constants: list[Any] = []

    def filter(self, node: syntax.Expression) -> Filter:
        condition = self._test(node, 0)
        return Filter(condition, tuple(self._operands), tuple(self._constants), _required(node))

    def _constant(self, value: Any) -> str:
        self._constants.append(value)
        return f"{{c[{len(self._constants) - 1}]}}"

    def _operand(self, node: syntax.Expression, *, is_singular: bool) -> str:
        if not isinstance(node, syntax.RelativeFilterQuery):
            raise PathError(
                f"{node} in a filter needs the whole document, so one pass cannot answer it; "
                "read that value with first(), and put it in the filter"
            )
        operand = Operand(tuple(map(_step, node.query.segments)), is_singular)
        return f"{{x[{self._operands.setdefault(operand, len(self._operands))}]}}"

    def _test(self, node: syntax.Expression, depth: int, joined_by: str = "") -> str:
        if depth > _MAX_NESTING:
            raise RecursionError
        if isinstance(node, syntax.LogicalExpression):
            is_chain = node.operator == joined_by  # `a || b || c` needs no brackets.
            depth += not is_chain
            sides = [self._test(side, depth, node.operator) for side in (node.left, node.right)]
            return ("{}" if is_chain else "({})").format(_LOGIC[node.operator].join(sides))
        if isinstance(node, syntax.PrefixExpression):
            return f"(not {self._test(node.right, depth + 1)})"
        if isinstance(node, syntax.ComparisonExpression):
            if node.operator == "!=":
                return f"(not {self._comparison(node.left, '==', node.right)})"
            return self._comparison(node.left, _ORDERINGS[node.operator], node.right)
        if isinstance(node, syntax.FunctionExtension):
            return self._pattern_test(node)
        assert isinstance(node, syntax.FilterQuery)
        if node.query.singular_query():
            return f"{self._value(node)} is not {self._constant(NOTHING)}"
        return f"len({self._operand(node, is_singular=False)}) > 0"

    def _comparison(self, left: syntax.Expression, symbol: str, right: syntax.Expression) -> str:
        first, second = self._value(left), self._value(right)
        if isinstance(right, syntax.StringLiteral):
            is_text = "" if symbol == "==" else f"type({first}) is str and "
            return f"({is_text}{first} {symbol} {second})"
        if isinstance(right, syntax.IntegerLiteral | syntax.FloatLiteral):
            is_number = f"(type({first}) is float or type({first}) is int)"
            return f"({is_number} and {first} {symbol} {second})"
        if isinstance(right, syntax.FilterExpressionLiteral) and symbol == "==":
            return f"{first} is {second}"
        return f"{self._constant(functions.compare)}({first}, '{symbol}', {second})"

    def _pattern_test(self, node: syntax.FunctionExtension) -> str:
        text, pattern = node.args
        if isinstance(pattern, syntax.FilterExpressionLiteral):
            functions.compile_pattern(pattern.value)  # To refuse a broken one now.
        test = self._constant(functions.match if node.name == "match" else functions.search)
        return f"{test}({self._value(text)}, {self._value(pattern)})"

    def _value(self, node: syntax.Expression) -> str:
        """An expression for the node's one value, or NOTHING."""
        if isinstance(node, syntax.BooleanLiteral | syntax.NullLiteral):
            return repr(node.value)  # As a constant, True would equal 1.
        if isinstance(node, syntax.IntegerLiteral) and node.token.value.lstrip("-").isdigit():
            # The library reads an integer through a float, which turns a 64-bit id into another.
            return self._constant(int(node.token.value))
        if isinstance(node, syntax.FilterExpressionLiteral):
            return self._constant(node.value)
        if not isinstance(node, syntax.FunctionExtension):
            return self._operand(node, is_singular=True)
        if node.name == "length":
            return f"{self._constant(functions.length)}({self._value(node.args[0])})"
        function = self._constant(len if node.name == "count" else functions.only_value)
        return f"{function}({self._operand(node.args[0], is_singular=False)})"
