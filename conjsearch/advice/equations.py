"""Whether assumptions, which are all inequalities, amount to an equation."""

from itertools import islice

import numpy as np

from conjsearch.advice.cells import telling_cells
from conjsearch.advice.samples import Sampler, sides
from conjsearch.floats.structure import equations
from proofs_check.graph import Comparison, Node, Op, Region
from proofs_check.language import Space


def has_equation(space: Space) -> bool:
    """Whether two assumptions are opposite, or one says that something never negative is <= 0."""
    if not space.outline.assume:
        return False
    cells = telling_cells(space)
    sampler = Sampler(len(cells))
    return any(_in_cell(space.region(cell), sampler) for cell in cells)


def _in_cell(region: Region, sampler: Sampler) -> bool:
    weak = [assumption for assumption in region.assumptions if not assumption.strict]
    opposed = any(each.smaller is not each.larger for each in equations(weak))
    if opposed or any(map(_pins_to_zero, weak)):
        return True
    if not weak:
        return False
    # However they are spelled, opposite slacks have a negative ratio that is the same everywhere.
    samples = sampler.samples(region, sides(weak))
    slacks = (np.concatenate([sample.slack(a) for a in weak]) for sample in samples)
    rows = list(islice((row for row in slacks if np.isfinite(row).all()), 5))
    if len(rows) < 3:
        return False
    table = np.transpose(rows)
    table = table[np.ptp(table, axis=1) > 0]
    directions = np.round(table / np.abs(table).max(axis=1, keepdims=True), 6)
    return not set(map(tuple, directions)).isdisjoint(map(tuple, -directions))


def _pins_to_zero(assumption: Comparison) -> bool:
    smaller, larger = assumption.smaller, assumption.larger
    if _is_zero(larger):
        return smaller.facts.nonnegative and smaller.value is None
    return _is_zero(smaller) and larger.op is Op.NEGATIVE and larger.args[0].facts.nonnegative


def _is_zero(node: Node) -> bool:
    return (node.args[0] if node.op is Op.BROADCAST else node).value == 0
