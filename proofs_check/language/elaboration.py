"""From a statement and one cell of its grid to a program."""

from __future__ import annotations

import ast
import math
from functools import partial
from typing import NamedTuple

from proofs_check.errors import BadInput
from proofs_check.graph import Comparison, Node, Op, Program, Region
from proofs_check.language.arithmetic import broadcast, common_shape
from proofs_check.language.conventions import Reading
from proofs_check.language.grid import Settings, context
from proofs_check.language.limits import MAX_TOTAL_ENTRIES
from proofs_check.language.messages import Fault, quoted
from proofs_check.language.numbers import INFINITY_IS_AN_ORDER
from proofs_check.language.outline import Outline
from proofs_check.language.reader import Reader
from proofs_check.language.sets import bind, make_domain
from proofs_check.language.syntax import Expression


class Elaboration(NamedTuple):
    region: Region
    readings: tuple[tuple[Reading, str], ...]
    required: tuple[tuple[Node, str], ...]
    steps: int  # that it took

    @property
    def program(self) -> Program:
        assert isinstance(self.region, Program)
        return self.region


def elaborate(outline: Outline, settings: Settings, reader: Reader) -> Elaboration:
    reader.context = context(settings)
    g = reader.g
    domains, bindings = {}, {}

    def declare_parameters(_: ast.expr) -> None:
        # The value's nodes come from the grid's own graph. Were they merged with this one's
        # constants, a cell with q = 2 would differ in shape from its neighbours.
        for name, (_text, _number, value) in settings.items():
            g.source = name
            reader.names[name] = g.make(Op.PARAMETER, (value,), (), (name,), value.value)

    def declare_variable(name: str, tree: ast.Call) -> None:
        assert isinstance(tree.func, ast.Name)
        args, options = reader.arguments(tree, {})
        g.source = name
        domain = make_domain(g, tree.func.id, args, options)
        domains[name], bindings[name] = domain, bind(g, name, domain)

    reader.within([*outline.claims, *outline.variables.values()][0], None, declare_parameters)
    for name, expression in outline.variables.items():
        reader.within(expression, None, partial(declare_variable, name))
    reader.names |= bindings
    claims, assumptions = (
        tuple(reader.within(e, None, partial(_comparison, reader, e, is_claim)) for e in texts)
        for is_claim, texts in ((True, outline.claims), (False, outline.assume))
    )
    comparisons = claims + assumptions
    nodes = g.needed(
        [
            *bindings.values(),
            *(side for each in comparisons for side in (each.smaller, each.larger)),
            *(bound for domain in domains.values() for bound in domain.bounds or ()),
        ]
    )
    if (entries := sum(math.prod(node.shape) for node in nodes)) > MAX_TOTAL_ENTRIES:
        raise BadInput(
            f"{outline.origin}: the statement is too large: its subexpressions have {entries:,} "
            f"entries in all, and the limit is {MAX_TOTAL_ENTRIES:,}. Use smaller sizes."
            + reader.context
        )
    program = (Program if claims else Region)(domains, bindings, assumptions, nodes, *claims)
    steps = g.budget.limit - g.budget.left
    return Elaboration(program, tuple(reader.readings), tuple(g.required), steps)


def _comparison(
    reader: Reader, expression: Expression, is_claim: bool, tree: ast.expr
) -> Comparison:
    while isinstance(tree, ast.IfExp):
        tree = tree.body if reader.condition(tree.test, {}) else tree.orelse
    compare = _one_inequality(tree, is_claim)
    g, (op,) = reader.g, compare.ops

    def side(part: ast.expr) -> object:
        value = reader.value(part, {})
        g.source = expression.segment(part)
        node = g.node(value)
        if isinstance(node.value, float):
            raise Fault(INFINITY_IS_AN_ORDER)
        if len(node.shape) > 1:
            raise Fault(
                "an inequality between matrices can be read in two ways. Write `eig(A - B) >= 0` "
                "if A - B is to be positive semidefinite, or `min(A - B) >= 0` for every entry."
            )
        if not node.facts.real:
            raise _complex_side(reader)
        return node

    sides = [reader.within(expression, part, side) for part in (compare.left, *compare.comparators)]
    shape = common_shape(sides[0].shape, sides[1].shape)
    smaller, larger = (broadcast(g, node, shape) for node in sides)
    if isinstance(op, ast.Gt | ast.GtE):
        smaller, larger = larger, smaller
    return Comparison(smaller, larger, isinstance(op, ast.Lt | ast.Gt), expression.text)


def _one_inequality(tree: ast.expr, is_claim: bool) -> ast.Compare:
    if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.Or):
        raise Fault(
            "this must be one comparison, with no `or`. Write `a <= b or c <= d` as "
            "`min(a - b, c - d) <= 0`."
        )
    if isinstance(tree, ast.BoolOp) or (isinstance(tree, ast.Compare) and len(tree.ops) > 1):
        raise Fault(
            "this must be one comparison, not a chain of them. Write `a <= b <= c` as two "
            "statements or assumptions, or as one between vectors: `[a, b] <= [b, c]`."
        )
    if not isinstance(tree, ast.Compare):
        raise Fault("this must be a comparison with `<=`, `>=`, `<` or `>`, as in `tr(A) >= 0`.")
    if isinstance(tree.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
        return tree
    advice = ""
    if isinstance(tree.ops[0], ast.NotEq):
        advice = " Write `a != b` as `sum(abs(a - b)) > 0`."
    elif isinstance(tree.ops[0], ast.Eq):
        advice = " Write `a == b` as `sum(abs(a - b)) <= 0`." + (not is_claim) * (
            " A search rarely meets that, so if you can, solve the equation for one variable and "
            "put that under [define]: for `x + y == 3`, declare only x, and pass "
            "`--define 'y=3 - x'` and, if it applies, `--assume 'y > 0'`."
        )
    raise Fault(f"the comparison must be `<=`, `>=`, `<` or `>`.{advice}")


def _complex_side(reader: Reader) -> Fault:
    texts = [text for reading, text in reader.readings if reading is Reading.UNCONJUGATED]
    advice = (
        f"{quoted(texts[0])} takes no complex conjugate. The conjugate transpose is `.H`, as in "
        "`x.H @ A @ x`. If none is meant, compare the side's `.real` part or its modulus."
        if texts
        else "If it is always real, or only its real part is meant, write `real(...)` around it. "
        "Its modulus is `abs(...)`."
    )
    return Fault(f"this side may be complex, and only real values can be compared. {advice}")
