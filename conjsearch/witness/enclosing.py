"""A small box around a root, along rational directions."""

import numpy as np
from flint import fmpq, fmpz_mat

from conjsearch.witness.equations import Stuck, Values, to_float
from conjsearch.witness.roots import Root, solved_for
from proofs_check.exact.boxes import RootBox
from proofs_check.exact.scalars import ZERO
from proofs_check.exact.values import Value

_RELATION_BITS = 180  # of a root that are trusted
_MOST_RELATED = 24  # unknowns


def box_around(root: Values | Root, digits: int, relations: np.ndarray | None = None) -> RootBox:
    """With a centre of so many digits. It keeps the sets' linear constraints, and `relations`."""
    if not isinstance(root, Root):
        return RootBox(_measured(root), [], ZERO)
    system, unknowns = root.system, list(root.moves)
    here = system.residuals(system.start)
    linear = np.empty((0, len(unknowns) + 1))
    if len(here) > system.count:
        linear = np.column_stack([system.slopes(system.start, here, unknowns), here])[
            system.count :
        ]
    free, basis = solved_for(linear if relations is None else np.vstack([linear, relations]))
    if len(free) < 2 or free[-1] != len(unknowns):
        raise Stuck
    moves, directions, radius = basis[-1, :-1], [], fmpq(1, 10**digits)
    for index, vector in zip((unknowns[k] for k in free[:-1]), basis[:-1, :-1], strict=True):
        _, value, room, _ = system.coordinates[index]
        exponent = round(np.log10(to_float(room)))
        scale = fmpq(10) ** (exponent if abs(exponent) > 3 else 0)
        unit = scale * radius / 10
        moves += vector * (((value + root.moves[index]) / unit).round() * unit - value)
        direction: dict[str, Value] = {}
        for k in np.flatnonzero(vector != ZERO):
            name, _, _, own = system.coordinates[unknowns[k]]
            direction[name] = direction.get(name, Value(ZERO)) + own * Value(vector[k] * scale)
        directions.append(_measured(direction))
    centre = system.at(dict(zip(unknowns, moves, strict=True)))
    return RootBox(_measured(centre), directions, radius)


def linear_relations(root: Root) -> np.ndarray | None:
    """Rows (a, b) of small integers with a · moves + b = 0, by lattice reduction, if there are any.

    An unknown that is rational after all stays exact, and ±√3 share a direction. With fewer
    unknowns, more of the redundant equations can be proved to follow from the others.
    """
    if not 1 < (k := len(root.moves)) <= _MOST_RELATED:
        return None
    starts = np.array([root.system.coordinates[index].value for index in root.moves])
    values = [*(starts + np.array(list(root.moves.values()))), fmpq(1)]
    rows = [
        [*(int(i == j) for j in range(k + 1)), (x * 2**_RELATION_BITS).round()]
        for i, x in enumerate(values)
    ]
    small = 2 ** (_RELATION_BITS / (k + 1) / 2)
    found = [row for row in fmpz_mat(rows).lll().tolist() if int(max(map(abs, row))) < small]
    weights = [np.array(list(map(fmpq, row[:-1]))) for row in found]
    return np.array([[*a[:-1], a[-1] + a[:-1] @ starts] for a in weights]) if found else None


def _measured(values: Values) -> dict[str, Value]:
    def measured(x: Value) -> Value:
        im = x.im if x.im is not None and (x.im != ZERO).any() else None
        return Value(x.re, im, max(number.height_bits() for number in x.numbers()))

    return {name: measured(x) for name, x in values.items()}
