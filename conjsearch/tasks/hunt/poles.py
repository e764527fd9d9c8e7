"""Starts that owe the claim's value to rounding error, as `1 / (x - y)` does where x == y.

They test nothing, so "not found" must not rest on them.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
from flint import arb, fmpq

from conjsearch.advice.samples import Sample
from conjsearch.chunks import Floats
from conjsearch.costs import exact_cost
from conjsearch.outcomes import Status
from conjsearch.search.landing import Landing
from conjsearch.search.shortlist import LONGEST, first
from proofs_check.domains import C, Domain
from proofs_check.exact import precision
from proofs_check.exact.values import Value, each
from proofs_check.exact.work import Exhausted, Work
from proofs_check.graph import Facts, Node, Op, Region, ancestors
from proofs_check.language import Space

_BITS = 256
_NUDGE = 1e-11  # of each entry: well above what a start may miss its equations by
_VANISHED = 1e-60  # a ball this narrow around 0 stands for 0
_MOST_SECONDS = 0.1  # estimated, for one point
_PASSED = [Status.NO_VIOLATION.code, Status.ROUNDING.code]


def discount_poles(space: Space, landing: Landing, cells: Iterable[int]) -> None:
    """Where every typical start of a cell ended at a pole, its starts count as having no value."""
    rows, is_suspect = landing.rows, True
    has_failures = set(rows.cell[rows.status == Status.FAILED.code].tolist())
    for cell in cells:
        region = space.region(space.cells[cell])
        # A chunk's cells have one structure, so the first speaks for those that show no sign.
        if not (is_suspect or region.assumptions or cell in has_failures):
            continue
        nodes = ancestors(divisors := _divisors(region))
        if not divisors or exact_cost(nodes) > _MOST_SECONDS:
            return
        points = landing.points(first(landing.shortlists[cell].typical, LONGEST))
        is_suspect = all(_is_at_pole(region, nodes, divisors, point) for point in points)
        if points and is_suspect:
            void = (rows.cell == cell) & np.isin(rows.status, _PASSED)
            rows.status[void], rows.gap[void] = Status.FAILED.code, np.nan


def _divisors(region: Region) -> list[Node]:
    """Nodes that a continuous variable affects, and that must have no entry 0."""
    moving: set[Node] = set()
    found = []
    for node in region.nodes:
        domain = region.domains.get(node.attrs[0]) if node.op is Op.VARIABLE else None
        if not moving.isdisjoint(node.args) or (domain and not domain.is_discrete):
            moving.add(node)
        if not node.args or (x := node.args[node.op is Op.DIVIDE]) not in moving:
            continue
        is_inverse = node.op in (Op.POWER, Op.POWM) and (node.args[1].value or 0) < 0
        if node.op in (Op.INV, Op.LOGM) or (is_inverse and node.op is Op.POWM):
            found.append(Node(Op.DET, (x,), (), (), Facts()))
        elif node.op in (Op.DIVIDE, Op.LOG) or is_inverse:
            found.append(x)
    return found


def _is_at_pole(
    region: Region, nodes: Sequence[Node], divisors: Sequence[Node], floats: Floats
) -> bool:
    """Whether a divisor is 0 there, or so small that a nudge changes it by half."""
    if not all(np.isfinite(array).all() for array in floats.values()):
        return False
    with precision(_BITS), suppress(Exhausted):
        rng, samples = np.random.default_rng(0), []
        for nudge in (0, _NUDGE):
            point = {n: _nudged(region.domains[n], x, nudge, rng) for n, x in floats.items()}
            samples.append(Sample(Work(_BITS), nodes, point).values)
        for node in divisors:
            here, there = (values.get(node) for values in samples)
            if here is not None and there is not None:
                sizes, changes = _sizes(here), _sizes(there - here)
                if any(map(_vanishes, sizes.flat, changes.flat)):
                    return True
    return False


def _vanishes(size: arb, change: arb) -> bool:
    return size < 2 * change or (size.contains(0) and size < _VANISHED)


def _sizes(value: Value) -> np.ndarray:
    return each(arb, np.asarray(abs(value.re) + abs(value.imag), dtype=object))


def _nudged(domain: Domain, array: np.ndarray, nudge: float, rng: np.random.Generator) -> Value:
    if domain.is_discrete:
        return Value(array).entrywise(lambda x: fmpq(int(x)))
    noise = rng.normal(size=np.shape(array))
    if C.HERMITIAN in domain.constraints:
        noise += noise.swapaxes(-1, -2)
    moved = np.asarray(array * (1 + nudge * noise))
    return Value(moved.real, moved.imag if domain.complex else None).entrywise(arb)
