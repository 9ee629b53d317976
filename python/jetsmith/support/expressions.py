"""Formulas that users write in analysis files. They are parsed, never run as Python."""

import ast
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic_core import core_schema

from jetsmith.support.angles import delta_phi
from jetsmith.support.names import check_name, unknown_name

MAX_CHARACTERS = 10_000
_LARGEST_EXACT = 2**53

Values = NDArray[Any]


def _number(values: Values) -> NDArray[np.float64]:
    if values.dtype.kind in "iu" and np.any(np.abs(values) > _LARGEST_EXACT):
        raise ValueError(
            "integers above 2⁵³ would be rounded; they take only comparisons, %, // and bit(x, n)"
        )
    return np.asarray(values, dtype=np.float64)


def _truth(values: Values) -> Values:
    return values if values.dtype == bool else (values != 0) & (values == values)


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    # In floating point no operation can overflow silently, raise, or take long.
    return lambda *operands: function(*map(_number, operands))


def _dividing(function: np.ufunc) -> Callable[..., Any]:
    """Integers stay exact under a whole divisor, since event numbers and ids fill 64 bits."""

    def divide(values: Values, divisor: Values) -> Any:
        is_whole = divisor.ndim == 0 and 1 <= divisor <= 2.0**63 and divisor % 1 == 0
        if values.dtype.kind in "iu" and is_whole and int(divisor) <= np.iinfo(values.dtype).max:
            return function(values, int(divisor))
        return function(_number(values), _number(divisor))

    return divide


_floor_divide, _remainder = _dividing(np.floor_divide), _dividing(np.mod)


def _bit(number: Values, bit: Values) -> Any:
    return np.asarray(_floor_divide(number, np.asarray(2 ** _number(bit)))) % 2 == 1


def _logical(function: np.ufunc) -> Callable[..., Any]:
    return lambda *operands: reduce(function, map(_truth, operands))


def _on_conditions(function: np.ufunc) -> Callable[..., Any]:
    def checked(*operands: Values) -> Any:
        if any(values.dtype != bool for values in operands):
            raise ValueError("&, | and ~ take conditions; bit(x, n) tests bit n of a number")
        return function(*operands)

    return checked


def _where(condition: Values, then: Values, otherwise: Values) -> Values:
    return np.where(_truth(condition), then, otherwise)


# name: (function, number of arguments)
FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    name: (_numeric(getattr(np, name)), 1)
    for name in (
        *("abs", "sign", "floor", "ceil", "sqrt", "exp", "log", "log10", "log1p"),
        *("sin", "cos", "tan", "sinh", "cosh", "tanh", "arccosh", "arctanh"),
        *("isnan", "isfinite"),
    )
} | {
    "min": (_numeric(np.minimum), 2),
    "max": (_numeric(np.maximum), 2),
    "hypot": (_numeric(np.hypot), 2),
    "arctan2": (_numeric(np.arctan2), 2),
    "delta_phi": (_numeric(delta_phi), 2),
    "bit": (_bit, 2),
    "clip": (_numeric(np.clip), 3),
    "where": (_where, 3),
}
_CONSTANTS = {"pi": np.pi, "nan": np.nan, "inf": np.inf, "true": True, "false": False}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: _numeric(np.add),
    ast.Sub: _numeric(np.subtract),
    ast.Mult: _numeric(np.multiply),
    ast.Div: _numeric(np.divide),
    ast.FloorDiv: _floor_divide,
    ast.Mod: _remainder,
    ast.Pow: _numeric(np.power),
    ast.USub: _numeric(np.negative),
    ast.UAdd: _numeric(np.positive),
    ast.And: _logical(np.logical_and),
    ast.Or: _logical(np.logical_or),
    ast.Not: lambda values: ~_truth(values),
    ast.BitAnd: _on_conditions(np.logical_and),
    ast.BitOr: _on_conditions(np.logical_or),
    ast.Invert: _on_conditions(np.logical_not),
}
_COMPARISONS: dict[type, np.ufunc] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_C_SPELLINGS = {"&&": " and ", "||": " or ", "!": "~"}


class _Operation(NamedTuple):
    function: Callable[..., Any]
    operands: int


class Expression:
    """A formula over named arrays. As a field of a `Settings`, it is read from text.

    It may hold numbers, names (dotted ones too), ``+ - * / // % **``, comparisons and chains of
    them, ``and or not`` (also as ``&& || !`` or ``& | ~``), and calls of `FUNCTIONS`. Arithmetic
    is in float64, and an undefined result is NaN, which counts as false. Comparisons, ``%``, ``//``
    and ``bit`` are exact on 64-bit integers.

    Examples
    --------
    >>> cut = Expression("200 < jet.pt < 900 and abs(eta) < 2")
    >>> cut.names
    ('jet.pt', 'eta')
    >>> cut.holds({"jet.pt": [100, 300, 500], "eta": [0.0, 1.0, -3.0]}).tolist()
    [False, True, False]
    """

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise ValueError(f"an expression must be text, not {text!r}")
        if len(text) > MAX_CHARACTERS:
            raise ValueError(f"an expression may have {MAX_CHARACTERS} characters, not {len(text)}")
        self.text = " ".join(text.split())
        try:
            self._steps = _postfix(_parse(self.text))
        except ValueError as error:
            raise self._fault(error) from None
        self.names = tuple(dict.fromkeys(step for step in self._steps if isinstance(step, str)))

    def check(self, valid: Collection[str], *, kind: str = "name") -> None:
        """Raise, with the nearest valid name, unless every name is among `valid`."""
        for name in self.names:
            if name not in valid:
                raise self._fault(unknown_name(kind, name, valid))

    def evaluate(self, values: Mapping[str, ArrayLike] | Callable[[str], ArrayLike]) -> Values:
        """Compute it from a mapping, or a function, that gives each name's values.

        The arrays broadcast as in NumPy, so a formula without names gives a 0-d array.
        """
        if isinstance(values, Mapping):
            self.check(values)
            values = values.__getitem__
        named = {name: np.asarray(values(name)) for name in self.names}
        try:
            return self._run(named)
        except ValueError as error:
            raise self._fault(error) from None

    def holds(self, values: Mapping[str, ArrayLike] | Callable[[str], ArrayLike]) -> Values:
        """Evaluate it as a condition: zero and NaN are false."""
        return _truth(self.evaluate(values))

    def _run(self, named: Mapping[str, Values]) -> Values:
        for name, values in named.items():
            if values.dtype.kind not in "fiub":
                raise ValueError(f"{name} must hold real numbers, not {values.dtype}")
        stack: list[Values] = []
        with np.errstate(all="ignore"):
            for step in self._steps:
                if isinstance(step, _Operation):
                    operands = [stack.pop() for _ in range(step.operands)]
                    stack.append(np.asarray(step.function(*reversed(operands))))
                else:
                    stack.append(named[step] if isinstance(step, str) else step)
        return stack[0]

    def _fault(self, cause: ValueError) -> ValueError:
        shown = self.text if len(self.text) <= 120 else self.text[:120] + "…"
        return ValueError(f"in the expression {shown!r}: {cause}")

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Expression({self.text!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Expression, (self.text,)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            lambda given: given if isinstance(given, cls) else cls(given),
            serialization=core_schema.plain_serializer_function_ser_schema(str),
        )


Formula = str | Expression


def formula(given: Formula) -> Expression:
    return given if isinstance(given, Expression) else Expression(given)


def formulas(given: Formula | Iterable[Formula] | None) -> list[Expression]:
    """From one formula, several or none."""
    several = [given] if isinstance(given, str | Expression) else given or ()
    return [formula(one) for one in several]


def names_in(expressions: Iterable[Expression]) -> list[str]:
    """The names that they use, each once."""
    return list(dict.fromkeys(name for expression in expressions for name in expression.names))


def _parse(text: str) -> ast.expr:
    if not text:
        raise ValueError("it is empty")
    if stray := re.search(r"[#'\"\\]", text):
        raise ValueError(f"the character {stray[0]!r} has no meaning here")
    source = re.sub(r"&&|\|\||!(?!=)", lambda found: _C_SPELLINGS[found[0]], text)
    try:
        return ast.parse(source, mode="eval").body
    except SyntaxError as error:
        hint = "; == compares" if re.search(r"(?<![<>=!])=(?!=)", text) else ""
        raise ValueError(error.msg + hint) from None
    except (RecursionError, MemoryError):
        raise ValueError("it is nested too deeply") from None


def _postfix(root: ast.expr) -> list[_Operation | str | Values]:
    """Order the tree for a stack machine, without recursion: a long sum is a deep tree."""
    steps: list[_Operation | str | Values] = []
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name | ast.Attribute):
            name = _dotted_name(node)
            steps.append(np.asarray(_CONSTANTS[name]) if name in _CONSTANTS else name)
        elif isinstance(node, ast.Constant) and isinstance(node.value, bool | int | float):
            steps.append(_literal(node.value))
        else:
            function, operands = _operation(node)
            steps.append(_Operation(function, len(operands)))
            pending.extend(operands)
    return steps[::-1]


def _literal(value: float) -> Values:
    if isinstance(value, int) and _LARGEST_EXACT < value < 2**64:
        return np.asarray(value, np.uint64)
    return np.asarray(value if isinstance(value, bool) else float(str(value)))


def _dotted_name(node: ast.expr) -> str:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    if not isinstance(node, ast.Name):
        raise ValueError("only a name can stand before a dot")
    return ".".join([node.id, *reversed(parts)])


def _operation(node: ast.expr) -> tuple[Callable[..., Any], Sequence[ast.expr]]:
    match node:
        case ast.BinOp(op=ast.BitXor()):
            raise ValueError("a power is written **, not ^")
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return _OPERATORS[type(operator)], [left, right]
        case ast.UnaryOp(operator, operand):
            return _OPERATORS[type(operator)], [operand]
        case ast.BoolOp(operator, operands):
            return _OPERATORS[type(operator)], operands
        case ast.Compare(first, operators, rest) if {*map(type, operators)} <= {*_COMPARISONS}:
            return _comparison(operators, [first, *rest])
        case ast.Call(ast.Name(name), arguments, []):
            function, count = FUNCTIONS[check_name("function", name, FUNCTIONS)]
            if len(arguments) != count:
                raise ValueError(f"{name} takes {count} argument(s), not {len(arguments)}")
            return function, arguments
    raise ValueError(
        "only numbers, names, arithmetic, comparisons, and, or, not and calls such as log(x) "
        "are allowed"
    )


def _comparison(
    operators: Sequence[ast.cmpop], operands: list[ast.expr]
) -> tuple[Callable[..., Any], Sequence[ast.expr]]:
    if any(isinstance(getattr(side, "op", None), ast.BitAnd | ast.BitOr) for side in operands):
        raise ValueError(
            "& and | bind more tightly than a comparison: write 'and' and 'or', "
            "or bit(x, n) to test bit n of a number"
        )
    tests = [_COMPARISONS[type(operator)] for operator in operators]

    def compare(*sides: Values) -> Any:
        return reduce(np.logical_and, (test(*sides[i : i + 2]) for i, test in enumerate(tests)))

    return compare, operands
