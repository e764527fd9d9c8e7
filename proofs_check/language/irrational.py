"""Numbers that no variable affects and that may not be rational: 2 * pi, sqrt(n) or 1 / inf."""

import math
import operator
from contextlib import suppress
from fractions import Fraction
from typing import Any
from weakref import WeakKeyDictionary

from proofs_check.graph import Node, Op, ancestors
from proofs_check.language.builder import Builder
from proofs_check.language.limits import MAX_EXPRESSION_CHARACTERS, MAX_NUMBER_BITS, check_limit
from proofs_check.language.messages import Fault, quoted
from proofs_check.language.numbers import INFINITY_IS_AN_ORDER, Number
from proofs_check.ops import ELEMENTARY

_INFIX = {
    Op.ADD: ("+", 1, operator.add),
    Op.SUBTRACT: ("-", 1, operator.sub),
    Op.MULTIPLY: ("*", 2, operator.mul),
    Op.DIVIDE: ("/", 2, operator.truediv),
    Op.POWER: ("**", 4, operator.pow),
}
_CLOSED = {*_INFIX, *ELEMENTARY, Op.NEGATIVE, Op.PI, Op.PARAMETER}
_ATOM = 5
_BITS = 53  # fixed, so that whether a statement can be read does not rest on what other threads do
# A ball takes longer than the steps that it is charged, so a loop must not work it out again.
_enclosed = WeakKeyDictionary[Node, Any]()


def _steps(g: Builder, x: Node) -> tuple[Node, ...]:
    steps = ancestors([x])
    g.budget.spend(4 * len(steps))
    if any(node.shape or (node.value is None and node.op not in _CLOSED) for node in steps):
        raise Fault(
            "this must be a real number that depends only on grid parameters and loop variables, "
            "built with arithmetic and entrywise functions."
        )
    return steps


def evaluate(g: Builder, x: Node, balls: bool) -> Any:
    """The value as a float, or as a ball that is sure to contain it."""
    if balls:
        from flint import arb
    values: Any = _enclosed if balls else {}
    value: Any
    for node in [step for step in _steps(g, x) if step not in values]:
        args = [values[arg] for arg in node.args]
        if isinstance(node.value, float):
            value = node.value
        elif node.value is not None:
            top, bottom = node.value.as_integer_ratio()
            value = arb(top) / bottom if balls else top / bottom
        elif node.op in _INFIX:
            value = _INFIX[node.op][2](*args)
        elif node.op is Op.PI:
            value = arb.pi() if balls else math.pi
        elif node.op in ELEMENTARY:
            value = _enclose(node.op, *args) if balls else ELEMENTARY[node.op].in_floats(*args)
        else:
            value = -args[0] if node.op is Op.NEGATIVE else args[0]
        if balls and node.value is None and not value.is_finite():
            raise Fault(f"{quoted(spell(g, node))} is undefined, or cannot be shown not to be.")
        values[node] = value
    return values[x]


def _enclose(op: Op, x: Any) -> Any:
    """The function of a ball, or NaN unless it is sure to have a value."""
    from flint import arb

    from proofs_check.exact import table, values, work

    effort = work.Work(MAX_NUMBER_BITS)  # so that no angle that can be written counts as huge
    with suppress(work.Undefined, work.Imprecise):
        image = table.computation(op)(effort, values.Value(x))
        if not effort.doubts:
            return arb(image.re.item())
    return arb.nan()


def sign_of_difference(g: Builder, x: Node, y: Node) -> int:
    from proofs_check.exact import precision

    with precision(_BITS):
        u, v = evaluate(g, x, balls=True), evaluate(g, y, balls=True)
    if u < v or u > v:
        return 1 if u > v else -1
    if spell(g, x) == spell(g, y):
        return 0
    raise Fault(f"cannot tell whether {spell(g, x)[:60]} and {spell(g, y)[:60]} differ.")


def spell(g: Builder, x: Node) -> str:
    texts: dict[Node, tuple[str, int]] = {}  # with how tightly each binds

    def within(node: Node, binding: int) -> str:
        text, own = texts[node]
        return text if own >= binding else f"({text})"

    for node in _steps(g, x):
        if node.value is not None:
            text = str(node.value)
            texts[node] = text, 2 if "/" in text else 3 if "-" in text else _ATOM
        elif node.op is Op.PARAMETER:
            texts[node] = texts[node.args[0]]
        elif node.op is Op.NEGATIVE:
            texts[node] = "-" + within(node.args[0], 4), 3
        elif node.op in _INFIX:
            (symbol, binding, _), (a, b) = _INFIX[node.op], node.args
            if node.op in (Op.ADD, Op.MULTIPLY):
                a, b = sorted((a, b), key=lambda arg: (arg.value is None, texts[arg][0]))
            left = within(a, _ATOM if node.op is Op.POWER else binding)
            texts[node] = f"{left} {symbol} {within(b, binding + 1)}", binding
        else:
            texts[node] = f"{node.op}({texts[node.args[0]][0]})" if node.args else "pi", _ATOM
        g.budget.spend(len(texts[node][0]) // 100)
        check_limit(len(texts[node][0]), MAX_EXPRESSION_CHARACTERS, "a number", "characters")
    return texts[x][0]


def fold_infinite(op: Op, a: Number, b: Number) -> Number:
    if op is Op.POWER:
        raise Fault(INFINITY_IS_AN_ORDER)
    # Beside an infinity only the sign of a finite number matters.
    x, y = (v if isinstance(v, float) else float((v > 0) - (v < 0)) for v in (a, b))
    result = _INFIX[op][2](x, y)
    if math.isnan(result):
        raise Fault("this has no value at `inf`.")
    return result or 0


def rational_root(x: int | Fraction, degree: int) -> Fraction | None:
    """The root, if it is rational and cheap to find."""
    if x < 0:
        raise Fault("a fractional power of a negative number is undefined.")
    top, bottom = (_root(part, degree) for part in x.as_integer_ratio())
    return None if top is None or bottom is None else Fraction(top, bottom)


def _root(number: int, degree: int) -> int | None:
    if number < 2:
        return number
    if degree > number.bit_length():
        return None
    root = math.isqrt(number) if degree == 2 else round(2 ** min(math.log2(number) / degree, 40))
    return root if root**degree == number else None
