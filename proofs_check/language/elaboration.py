"""Writing out one cell of a grid: a region, which is a program if there is a claim."""

import ast
import math
from functools import partial
from typing import NamedTuple

from proofs_check.errors import BadInput
from proofs_check.graph import Comparison, Node, Op, Program, Region
from proofs_check.language.arithmetic import broadcast, common_shape
from proofs_check.language.grid import Assignment, enter
from proofs_check.language.limits import MAX_TOTAL_ENTRIES
from proofs_check.language.messages import Cause, Fault
from proofs_check.language.numbers import INFINITY_IS_AN_ORDER
from proofs_check.language.outline import Outline
from proofs_check.language.reader import Reader
from proofs_check.language.sets import bind, make_domain
from proofs_check.language.syntax import Expression


class Elaboration(NamedTuple):
    region: Region
    notes: tuple[tuple[str, str], ...]  # as the reader took them
    required: tuple[tuple[Node, str], ...]
    steps: int  # that it took


def elaborate(outline: Outline, row: Assignment, reader: Reader) -> Elaboration:
    enter(reader, row)
    g = reader.g
    domains, bindings = {}, {}

    def declare_parameters(_: ast.expr) -> None:
        # The value's nodes come from the grid's own graph. Were they merged with this one's
        # constants, a cell with q = 2 would differ in shape from its neighbours.
        for name, (_text, _number, value) in row.items():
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
        tuple(reader.within(e, None, partial(_comparison, reader, e)) for e in texts)
        for texts in (outline.claims, outline.assume)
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
    return Elaboration(program, tuple(reader.notes), tuple(g.required), steps)


def _comparison(reader: Reader, expression: Expression, tree: ast.expr) -> Comparison:
    while isinstance(tree, ast.IfExp):
        tree = tree.body if reader.condition(tree.test, {}) else tree.orelse
    match tree:
        case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() as op], [right]):
            g = reader.g
        case _:
            rule = "this must be one comparison with `<=`, `>=`, `<` or `>`."
            raise reader.blame(tree, rule, Cause.COMPARISON)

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
            rule = "this side may be complex, and only real values can be compared."
            raise reader.blame(part, rule, Cause.COMPLEX_SIDE)
        return node

    sides = [reader.within(expression, part, side) for part in (left, right)]
    shape = common_shape(sides[0].shape, sides[1].shape)
    smaller, larger = (broadcast(g, node, shape) for node in sides)
    if isinstance(op, ast.Gt | ast.GtE):
        smaller, larger = larger, smaller
    return Comparison(smaller, larger, isinstance(op, ast.Lt | ast.Gt), expression.text)
