"""The verdict on a claim at a root of its equations, which is known only to lie in a small box.

1. The whole box is in the domains, so their facts hold there, and the graph is evaluated on it.
2. Krawczyk's test proves that some entries, where the sides overlap, vanish together in the box.
3. The statement is judged at that root, where those entries are 0, and so are their multiples.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, reduce
from math import prod
from operator import mul
from pkgutil import resolve_name
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq

from proofs_check.domains import C, Constraint, Domain
from proofs_check.exact.decision import DEFAULT_BITS, Decision, Entry, Verdict, conclude, judge
from proofs_check.exact.evaluation import Evaluation
from proofs_check.exact.identities import NOUGHT, Identities
from proofs_check.exact.membership import find_bounds_fault, find_fault
from proofs_check.exact.polynomials import Monomial, Polynomial
from proofs_check.exact.scalars import ONE, plus_or_minus
from proofs_check.exact.slopes import Slopes
from proofs_check.exact.spectra import rank
from proofs_check.exact.values import Value, join
from proofs_check.exact.work import Exhausted, Imprecise, Undefined, Work, passes, precision
from proofs_check.graph import Comparison, Facts, Node, Op, Program, Relation, ancestors, sides

LEAST_BITS = 256
_LOW_POWERS, _MOST_TERMS = [fmpq(n) for n in range(2, 9)], 2000
# Each of these leaves a convex set. A variable under any other constraint may not move...
CONVEX = {C.NONNEGATIVE, C.POSITIVE, C.BOUNDED, C.HERMITIAN, C.UNIT_DIAGONAL, C.ZERO_DIAGONAL}
CONVEX |= {C.UNIT_SUM, C.UNIT_LINE_SUMS, C.UNIT_TRACE, C.SUM_TO_IDENTITY, C.METRIC}
CONVEX |= {C.UNIT_ROW_SUMS, C.DEFINITE, C.PSD, C.BELOW_IDENTITY, C.CONTRACTION}
# ...but for these, which join the equations. No fact may rest on them.
CURVED = {C.UNIT_LENGTH, C.ORTHONORMAL_COLUMNS, C.TRACE_PRESERVING}


@dataclass(frozen=True)
class RootBox:
    """The points centre + Σ t D, with one |t| <= radius for each direction D."""

    centre: Mapping[str, Value]
    directions: Sequence[Mapping[str, Value]]  # each without the variables that it leaves alone
    radius: fmpq


def may_move(domain: Domain) -> bool:
    return domain.constraints <= CONVEX | CURVED


def curved_equations(program: Program, names: Collection[str]) -> Iterator[Comparison]:
    """Xᴴ X == I for each of these variables whose domain asks it. A vector is one column,
    and Kraus operators stand one above the other.
    """

    def node(op: Op, shape: tuple[int, ...], *args: Node, attrs: tuple = ()) -> Node:
        return Node(op, args, attrs, shape, Facts(real=op in (Op.REAL, Op.IMAG)))

    for variable in (x for x in program.nodes if x.op is Op.VARIABLE and x.attrs[0] in names):
        if (domain := program.domains[variable.attrs[0]]).constraints & CURVED:
            k, n = domain.count or 1, domain.shape[-1] if len(domain.member_shape) > 1 else 1
            x = node(Op.RESHAPE, (k, m := prod(domain.member_shape) // n, n), variable)
            adjoint = node(Op.TRANSPOSE, (k, n, m), node(Op.CONJ, x.shape, x), attrs=(0, 2, 1))
            gram = node(Op.MATMUL, (k, n, n), adjoint, x)
            eye = node(Op.BROADCAST, gram.shape, node(Op.EYE, (n, n)))
            for op in (Op.REAL, Op.IMAG)[: 1 + domain.complex]:
                left, right = (node(op, gram.shape, side) for side in (gram, eye))
                yield Comparison(
                    left, right, Relation.EQUAL, f"{variable.attrs[0]} in {domain.kind}"
                )


def decide_box(
    program: Program, box: RootBox, max_bits: int = DEFAULT_BITS, *, max_steps: int | None = None
) -> Decision:
    """`VIOLATED` proves that the box holds a counterexample."""
    moving = [name for name in program.domains if any(name in d for d in box.directions)]
    for name in moving:
        if not may_move(domain := program.domains[name]):
            return Decision(
                Verdict.UNDECIDED, f"a box cannot move {name}, in its domain {domain.kind}"
            )
    assumptions = (*program.assumptions, *curved_equations(program, moving))
    nodes = ancestors([*program.nodes, *sides([*assumptions, program.claim])])
    program = replace(program, assumptions=assumptions, nodes=nodes)
    decision = Decision(Verdict.UNDECIDED, f"a box needs at least {LEAST_BITS} bits")
    for work in (work for work in passes(max_bits, max_steps) if work.bits >= LEAST_BITS):
        try:
            with precision(work.bits), np.errstate(all="ignore"):
                decision = _decide_once(work, program, box)
        except Exhausted as error:
            return replace(decision, reason=str(error))
        except Undefined as error:
            return Decision(Verdict.OUTSIDE, str(error), bits=work.bits)
        except Imprecise as error:
            decision = Decision(Verdict.UNDECIDED, str(error), bits=work.bits)
        if decision.verdict is not Verdict.UNDECIDED:
            break
    return replace(decision, reason=decision.reason.replace("this point", "a root in this box"))


def evaluate_on(work: Work, program: Program, box: RootBox) -> Evaluation:
    """Values that hold at every point of the box, once it is proved to be in the domains."""
    balls = dict(box.centre)
    for name, domain in program.domains.items():
        own = [d[name] for d in box.directions if name in d]
        _check_domain(work, name, domain, box.centre[name], own, box.radius)
        for direction in own:
            balls[name] += direction.entrywise(lambda x: x and plus_or_minus(x * box.radius))
    evaluation = Evaluation(work, (), balls)
    evaluation.identities = _Root(work, evaluation.values, box)
    evaluation.extend(program.nodes)
    return evaluation


def _decide_once(work: Work, program: Program, box: RootBox) -> Decision:
    evaluation = evaluate_on(work, program, box)
    decision = conclude(evaluation, program, [*evaluation.unproved])
    if evaluation.unproved or decision.verdict is Verdict.OUTSIDE:
        return decision
    judged = (judge(evaluation, each) for each in (*program.assumptions, program.claim))
    open_entries = [entry for truth, entries in judged if truth is None for entry in entries]
    open_entries.sort(key=evaluation.identities.degree)  # the lowest imply the most
    try:
        solved = _krawczyk(evaluation, open_entries, box)
    except Imprecise:
        if not (solved := _sign_change(evaluation, open_entries, box)):
            raise
    evaluation.identities.vanish(solved)
    return conclude(evaluation, program, [])


class _Straightened(Domain):
    @property
    def constraints(self) -> frozenset[Constraint]:
        return super().constraints - CURVED


def _check_domain(
    work: Work, name: str, domain: Domain, centre: Value, directions: list[Value], radius: fmpq
) -> None:
    """With k directions, the box is in the convex hull of the 2k points centre ± k radius D.

    No matrix in it has a higher rank than the centre and the directions, one above the other.
    """
    options = {field.name: getattr(domain, field.name) for field in fields(Domain)}
    within = _Straightened(**options) if directions else domain

    def fault(value: Value) -> str | None:
        return find_fault(work, within, value) or find_bounds_fault(work, within, value)

    if reason := fault(centre):
        raise Undefined(f"{name} is outside its domain, {domain.kind}: {reason}")
    if directions and domain.rank:
        stacked = join(lambda parts: np.concatenate(parts, -2), (centre, *directions))
        if any(rank(work, stacked[at]) > domain.rank for at in np.ndindex(domain.shape[:-2])):
            raise Imprecise(f"the box may take the rank of {name} above {domain.rank}")
    reach = len(directions) * radius
    for direction, step in ((d, step) for d in directions for step in (reach, -reach)):
        height = 2 * (centre.height + direction.height + reach.height_bits())
        work.spend(8 * centre.re.size + 40, height)
        corner = centre + direction * Value(step)
        corner.height = max(x.height_bits() for x in corner.numbers())
        if reason := fault(corner):
            raise Imprecise(f"the box may leave the domain of {name}, {domain.kind}: {reason}")


def _krawczyk(evaluation: Evaluation, entries: list[Entry], box: RootBox) -> list[Entry]:
    """As many of the entries as there are directions, whose differences F have a root in the box.

    If J encloses their slopes and |Y F(0)| + |I − Y J| radius < radius in each row, then Y is
    invertible, and t − Y F(t) maps the box into itself. By Brouwer's theorem it has a fixed point.
    """
    work, k = evaluation.work, len(box.directions)
    work.spend(4 * k * len(entries), work.max_height // 4)
    work.spend((len(entries) + 4 * k) * k * k, native=True)
    work.store(k * len(entries))
    roots = sides([*dict.fromkeys(entry.comparison for entry in entries)])
    slopes = Slopes(evaluation, roots)
    rows = list(zip(*(_differences(slopes.along(d), entries) for d in box.directions), strict=True))
    chosen = _independent(rows, k)
    entries, jacobian = [entries[i] for i in chosen], arb_mat([rows[i] for i in chosen])
    at_centre = _Inside(evaluation, roots, box.centre)
    if at_centre.unproved:
        raise Imprecise(at_centre.unproved[0])
    inverse = jacobian.mid().solve(arb_mat(k, k, 1), nonstop=True, algorithm="approx").mid()
    shifts = inverse * arb_mat(k, 1, _differences(at_centre.values, entries))
    for shift, row in zip(shifts.entries(), (inverse * jacobian - 1).tolist(), strict=True):
        if not abs(shift) / box.radius + sum(map(abs, row)) < 1:
            raise Imprecise("Krawczyk's test does not show that the box holds a root")
    return entries


def _sign_change(evaluation: Evaluation, entries: list[Entry], box: RootBox) -> list[Entry]:
    """On a segment, one continuous scalar has a root if its ends differ in sign."""
    entry = next((entry for entry in entries if not entry.at), None)
    if entry is None or len(box.directions) != 1:
        return []
    [direction], roots, ends = box.directions, sides([entry.comparison]), []
    Slopes(evaluation, roots, for_continuity=True).along(direction)
    for step in (Value(box.radius), Value(-box.radius)):
        moved = {name: box.centre[name] + x * step for name, x in direction.items()}
        end = _Inside(evaluation, roots, {**box.centre, **moved})
        ends += [arb(0)] if end.unproved else _differences(end.values, [entry])
    return [entry] if ends[0] * ends[1] < 0 else []


class _Inside(Evaluation):
    """At one point of a box, with each spectrum in the order that it has on the whole box."""

    def __init__(self, whole: Evaluation, roots: list[Node], point: Mapping[str, Value]) -> None:
        self._whole = whole.values
        super().__init__(whole.work, ancestors(roots), point)

    def _evaluate(self, node: Node, arguments: list[Any]) -> Value | float:
        value = super()._evaluate(node, arguments)
        if node.applied is Op.EIGVALS:
            value = resolve_name("proofs_check.exact.roots:in_order_of")(
                self.work, self._whole[node], value
            )
        return value


def _differences(values: Mapping[Node, Value], entries: list[Entry]) -> list[arb]:
    pairs = ((x.comparison.smaller, x.comparison.larger, x.at) for x in entries)
    return [arb(values[b].re[at]) - values[a].re[at] for a, b, at in pairs]


def _independent(rows: Sequence[Sequence[arb]], k: int) -> list[int]:
    """A guess, in floats, at k rows that are far from dependent."""
    left = np.zeros((len(rows), k))
    for i, row in enumerate(rows):
        if any(x != 0 for x in row):
            size = max(x.abs_upper() for x in row)
            left[i] = [float(x.mid() / size) for x in row]
    chosen: list[int] = []
    for _ in range(k):
        if not (lengths := np.linalg.norm(left, axis=1)).any():
            raise Imprecise("the box has more directions than its equations determine")
        chosen.append(best := int(np.argmax(lengths > lengths.max() / 2)))
        left -= np.outer(left @ left[best], left[best]) / lengths[best] ** 2
        left[best] = 0
    return chosen


def _leading(form: Polynomial) -> tuple[Monomial, fmpq]:
    return max(form.terms, key=lambda term: (len(term[0]), term[0]))


class _Root(Identities):
    """The identities of any point of the box, and after `vanish` those of the root."""

    def __init__(self, work: Work, values: Mapping[Node, Any], box: RootBox) -> None:
        super().__init__(work, values)
        self._box = box
        self._entries: set[tuple[Node, Node, tuple[int, ...]]] = set()
        self._zeros: list[tuple[Counter, Polynomial]] = []  # each with its leading monomial
        self._forms_between = cache(self._find_forms_between)

    def degree(self, entry: Entry) -> int:
        form = self._form_of(entry)
        return len(_leading(form)[0]) if form.terms else 0

    def vanish(self, entries: list[Entry]) -> None:
        self._entries = {(x.comparison.smaller, x.comparison.larger, x.at) for x in entries}
        for entry in entries:
            if (rest := self._reduced(self._form_of(entry))).terms:
                monomial, coefficient = _leading(rest)
                self._zeros.insert(0, (Counter(monomial), rest * (ONE / coefficient)))

    def _form_of(self, entry: Entry) -> Polynomial:
        """Of its difference, or 0 if that is too long."""
        forms = self._forms_between(entry.comparison.smaller, entry.comparison.larger)
        return NOUGHT if forms is None else forms[entry.at]

    def equal(self, left: Node, right: Node) -> np.ndarray:
        equal, forms = np.zeros(left.shape, bool), self._forms_between(left, right)
        for at in np.ndindex(left.shape):
            is_known = (left, right, at) in self._entries
            equal[at] = is_known or (forms is not None and not self._reduced(forms[at]).terms)
        return equal

    def _find_forms_between(self, left: Node, right: Node) -> Any:
        a, b = self.form(left), self.form(right)
        return None if a is None or b is None else (b - a).re

    def _reduced(self, form: Polynomial) -> Polynomial:
        """Less multiples of those that vanish, for as long as they cancel its leading term."""
        while form.terms:
            self._work.spend(len(form.terms) + 4 * len(self._zeros))
            monomial, coefficient = _leading(form)
            powers = Counter(monomial)
            lead, zero = next((pair for pair in self._zeros if pair[0] <= powers), (powers, None))
            if zero is None:
                break
            self._work.spend(4 * (form.length + zero.length), 2 * coefficient.height_bits())
            form -= zero * Polynomial([(tuple((powers - lead).elements()), coefficient)])
        return form

    def _parts(self, node: Node) -> tuple[Node, ...]:
        looks_inside = node.op is Op.MATMUL and not self._values[node].is_exact
        return node.args if looks_inside else super()._parts(node)

    def _function(self, op: Op, x: Polynomial, y: Polynomial, t: Polynomial) -> tuple[Any, Any]:
        """A low power of a short form is multiplied out."""
        n = t.constant if op is Op.POWER and t.constant in _LOW_POWERS else None
        if n is None or (size := len(x.terms + y.terms) ** int(n.p)) > _MOST_TERMS:
            return super()._function(op, x, y, t)
        self._work.spend(8 * size, 64 * int(n.p) * (x.length + y.length))
        power = reduce(mul, [Value(x, y)] * int(n.p))
        return power.re.item(), power.imag.item()

    def _opaque(self, node: Node, name: Any) -> Value:
        """A variable is centre + Σ t D, so that its entries keep their linear relations."""
        if node.op is not Op.VARIABLE:
            return super()._opaque(node, name)
        form = self._box.centre[variable := node.attrs[0]].entrywise(Polynomial.of)
        for k, direction in enumerate(self._box.directions):
            if variable in direction:
                self._work.spend(4 * (k + 1) * form.re.size, direction[variable].height)
                form += direction[variable] * Value(self._unknown(("t", k)))
        return form
