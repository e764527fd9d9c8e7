"""Reading `supremum` and `infimum`, and choosing which of them are enumerated.

Each is first an ESTIMATE: its expression, at variables that join the witness. The choice is never
unsound, since the checker works out anew what an estimate proves.
"""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count
from math import prod
from typing import NamedTuple

from proofs_check.domains import SETS, Domain
from proofs_check.graph import Condition, Node, Op, Relation, ancestors, sides
from proofs_check.language import sets
from proofs_check.language.batching import Batch, TooMany
from proofs_check.language.builder import Builder, rational, value_name
from proofs_check.language.limits import check_limit
from proofs_check.language.messages import Fault, quoted
from proofs_check.language.reader import Reader, Scope
from proofs_check.language.syntax import Expression
from proofs_check.optima import MAX_ENUMERATED, Batched, Drifts, InnerVariable, Optimum

MAX_OPTIMA = 200  # in one cell, once loops and definitions are written out
MAX_INNER_VARIABLES = 32  # of one optimum, whose enumeration has an axis for each
_MOST_NAMED = 12  # in one remark
_BATCH_ENTRIES, _SMALLEST_BATCH = 50_000, 8


class InnerCall(NamedTuple):
    roots: list[Node]  # its expression, and all else that must have a value at an inner point
    place: tuple[Expression, ast.Call]
    loops: str  # the numbers that loops and definitions have bound around it


class Optima:
    """Those of one cell, each after any within it."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._g = reader, reader.g
        self._calls: dict[Node, InnerCall] = {}
        self.names: set[str] = set()  # of the inner variables, as a witness has them

    def read(self, sense: int, tree: ast.Call, scope: Scope) -> Node:
        reader, g, name = self._reader, self._g, "supremum" if sense > 0 else "infimum"
        if len(tree.args) != 1 or not tree.keywords or not all(k.arg for k in tree.keywords):
            raise Fault(f"the form is `{name}(EXPR, x=DOMAIN)`, as in `{name}(x[0], x=sphere(3))`.")
        check_limit(len(tree.keywords), MAX_INNER_VARIABLES, "an optimum", "variables")
        inner, variables, first = dict(scope), [], len(g.partial)
        for keyword in tree.keywords:
            with reader.within(reader.expression, keyword):
                variables.append(self._variable(str(keyword.arg), keyword.value, inner))
        with reader.within(reader.expression, tree.args[0]):
            node = g.node(reader.value(tree.args[0], inner))
            if node.shape:
                raise Fault(f"`{name}` needs a scalar, and this is {value_name(node)}.")
            if not node.facts.real:
                raise Fault(f"`{name}` needs a real value. If this is one, wrap it in `real(...)`.")
        numbers = {key: x for key, x in scope.items() if rational(x) is not None}
        loops = ", ".join(f"{key} = {value_name(x)}" for key, x in numbers.items())
        # The discrete variables go inside, to be enumerated at each value of the others.
        for is_discrete in (True, False):
            if group := tuple(v for v in variables if v.domain.is_discrete == is_discrete):
                call = InnerCall([node, *g.partial[first:]], (reader.expression, tree), loops)
                g.source = reader.expression.segment(tree)
                node = g.make(Op.ESTIMATE, (node,), (), (Optimum(sense, group, node),))
                self._calls[node] = call
        check_limit(len(self._calls), MAX_OPTIMA, "a statement", "inner optima")
        return node

    def _variable(self, name: str, tree: ast.expr, scope: Scope) -> InnerVariable:
        """Declare it in the scope."""
        reader, g = self._reader, self._g
        taken = {*scope, *reader.names, *reader.definitions}
        if name in taken:
            raise Fault(f"an inner variable needs a new name, and {quoted(name)} is in use.")
        domain = _domain(reader, tree, scope)
        names = chain([name], (f"{name}_{number}" for number in count(2)))
        own = g.source = next(x for x in names if x not in taken and x not in self.names)
        self.names.add(own)
        scope[name] = sets.bind(g, own, domain)
        return InnerVariable(own, domain, sets.variable(g, own, domain))

    def settle(
        self,
        claims: Sequence[Condition],
        assumptions: Sequence[Condition],
        domains: dict[str, Domain],
        bindings: dict[str, Node],
    ) -> None:
        """Enumerate what can and must be, and add the other inner variables to the statement's."""
        reader, g, calls = self._reader, self._g, self._calls
        nodes = ancestors([*sides([*claims, *assumptions]), *g.partial])
        needs_bound: set[Node] = set()
        for node, call in reversed(calls.items()):
            with reader.within(*call.place):
                g.budget.spend(len(nodes))
                if any(variable.name in domains for variable in node.attrs[0].variables):
                    raise Fault("an inner optimum cannot be part of a variable's domain.")
            if node not in needs_bound and _is_one_sided(node, nodes, claims, assumptions):
                node.attrs[0].is_one_sided = True
            else:
                needs_bound.update([node, *ancestors(call.roots)])
        hidden: set[Node] = set()  # what only an enumeration evaluates
        for node in filter(needs_bound.__contains__, calls):
            with reader.within(*calls[node].place):
                hidden.update(self._enumerate(node, hidden))
        g.partial[:] = [node for node in g.partial if node not in hidden]
        g.required = {key: None for key in g.required if key[0] not in hidden}
        for node in filter(lambda node: node.op is Op.ESTIMATE, calls):
            for name, domain, variable in node.attrs[0].variables:
                domains[name], bindings[name] = domain, variable
        self._remark()

    def _enumerate(self, node: Node, hidden: set[Node]) -> Iterable[Node]:
        """Make the estimate an OPTIMUM if it can be one. Gives the nodes that this hides."""
        of: Optimum = node.attrs[0]
        if not of.variables[0].domain.is_discrete:
            return ()

        def parts(x: Node) -> Sequence[Node]:
            inputs = self._calls[x].roots if x.op is Op.ESTIMATE else x.args
            return [part for part in inputs if part not in hidden]

        own = dict.fromkeys(variable.node for variable in of.variables)
        for x in ancestors(parts(node), parts):
            own |= {x: None} if any(part in own for part in parts(x)) else {}
        if _points(of, own) > MAX_ENUMERATED:
            raise Fault(
                f"a violation needs a bound on this optimum, which is found by going through at "
                f"most {MAX_ENUMERATED:,} points, and it has more."
            )
        if any(x.op is Op.ESTIMATE for x in own):  # which would need an inner point for each point
            return ()
        of.nodes = tuple(own)
        inputs = (of.body, *(arg for x in own for arg in x.args))
        of.given = tuple(dict.fromkeys(x for x in inputs if x not in own))
        of.batched = _batched(self._g, of)
        node.op, node.args = Op.OPTIMUM, of.given  # its value, and so its facts, are as meant
        return own

    def _remark(self) -> None:
        """Say what became of each piece of text, and under which names."""
        fates: dict[tuple[str, str], list[str]] = {}
        for node, call in self._calls.items():
            of, where = node.attrs[0], f" (for {call.loops})" * bool(call.loops)
            if node.op is Op.OPTIMUM:
                fates[node.source, "is found by going through every discrete point"] = []
            else:
                fate = f"is at {'least' if of.sense > 0 else 'most'} its value at the witness's"
                names = " and ".join(variable.name for variable in of.variables)
                fates.setdefault((node.source, fate), []).append(names + where)
        for (text, fate), points in fates.items():
            listed = ", ".join(points[:_MOST_NAMED]) + ", ..." * (len(points) > _MOST_NAMED)
            self._reader.notes[text, f"{fate} {listed}".strip()] = None


def _read(sense: int, reader: Reader, tree: ast.Call, scope: Scope) -> Node:
    reader.optima = reader.optima or Optima(reader)
    return reader.optima.read(sense, tree, scope)


supremum, infimum = partial(_read, 1), partial(_read, -1)


def _domain(reader: Reader, tree: ast.expr, scope: Scope) -> Domain:
    if not (isinstance(tree, ast.Call) and (kind := getattr(tree.func, "id", "")) in SETS):
        raise Fault(
            "an inner variable needs a domain, such as `x=box(0, 1)`. "
            "Over a list, write `max(... for x in ...)` or `min(... for x in ...)`."
        )
    args, options = reader.arguments(tree, scope)
    nodes = [x for x in (*args, *options.values()) if isinstance(x, Node)]
    if any(node.op is Op.VARIABLE for node in ancestors(nodes)):
        raise Fault(
            "an inner domain cannot depend on a variable. Take a fixed one and change the "
            "expression: for x from a to b, write `a + (b - a) * t` with `t=box(0, 1)`."
        )
    domain = sets.make_domain(reader.g, kind, args, options)
    if domain.is_discrete and domain.bounds:  # they fix the number of points, as a size would
        low, high = (reader.g.node(bound.value) for bound in domain.bounds)
        return replace(domain, bounds=(low, high))
    return domain


def _is_one_sided(
    node: Node, nodes: Sequence[Node], claims: Sequence[Condition], assumptions: Sequence[Condition]
) -> bool:
    """Whether a better inner point can only deepen a violation, and only help an assumption."""
    drifts = Drifts(nodes, {node: node.attrs[0].sense}, _side)
    for conditions, way in ((claims, -1), (assumptions, 1)):
        for each in (each for condition in conditions for each in condition.comparisons):
            is_order = each.relation in (Relation.AT_MOST, Relation.BELOW)
            if drifts.of_gap(each.smaller, each.larger) not in (
                (None, way) if is_order else (None,)
            ):
                return False
    return all(drifts.values())


def _side(node: Node, origin: int) -> int:
    """What is typical of the node. One that is never negative is taken not to be 0."""
    if node.value is not None:
        return (node.value > origin) - (node.value < origin)
    return int(origin == 0 and node.facts.nonnegative)


def _points(of: Optimum, nodes: Iterable[Node]) -> float:
    within = (_points(x.attrs[0], x.attrs[0].nodes) for x in nodes if x.op is Op.OPTIMUM)
    return of.size * max(within, default=1)


def _batched(g: Builder, of: Optimum) -> Batched | None:
    size = min(int(of.size), _BATCH_ENTRIES // max(prod(node.shape) for node in of.nodes))
    if size < _SMALLEST_BATCH or any(node.op is Op.OPTIMUM for node in of.nodes):
        return None
    batch, known = Batch(g, size), len(g.partial)
    try:
        for variable in of.variables:
            batch.vary(variable.node)
        stacks = [batch.stack(node) for node in (*of.nodes, of.body)]
    except TooMany:
        return None
    finally:
        del g.partial[known:]
    given = set(of.given)
    nodes = ancestors(stacks, lambda x: () if x in given else x.args)
    return Batched(size, tuple(x for x in nodes if x not in given), stacks[-1])
