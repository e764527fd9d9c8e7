"""A counterexample of large arrays from one of small arrays, placed in their corners."""

import re
from collections.abc import Callable, Mapping

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.sets.base import Sets
from conjsearch.sets.floats import adjoint
from conjsearch.witness.order import Complexity
from conjsearch.witness.reduce_size import is_smaller, refuting_cut
from conjsearch.witness.trials import HOPELESS, Trials, View, Witness
from proofs_check.errors import BadInput
from proofs_check.language import Statement

LARGE = 10  # rows; smaller matrices are within reach of the other passes
LONG = 100  # entries of a vector, likewise
CORNERS = (2, 3, 4, 6)
# Whether to put ones on the diagonal, and a scale for the corner, with which it may outweigh them.
_PADDINGS = ((False, 1), (True, 1), (False, 10), (True, 10), (False, 100))
_NO_WITNESS = Complexity(10**18, 0, 0, 0.0)


def into_corner(trials: Trials, view: View, simplify: Callable[[Trials, View], None]) -> bool:
    """Refute a miniature of the statement, simplify there, and pad. Whether that gained anything.

    The miniature is a guess that makes checks cheap. Only the check of the padded point counts.
    """
    before, sets = trials.best, trials.sets
    shapes = [within.shape for within in sets.values() if within.shape]
    size = max((max(s) for s in shapes if max(s) >= (LARGE if len(s) > 1 else LONG)), default=0)
    if not size:
        return False
    sources = [view.floats, *_spectral_forms(sets, view.floats, size)]
    for corner in CORNERS:
        try:
            small = _miniature(trials, size, corner)
            if not is_smaller(small.sets, sets):
                continue
        except BadInput:
            continue
        with small.allowance(0.04):
            found = refuting_cut(small, small.best.cell, sets, sources)
        if small.best.point:
            with small.allowance(0.5):
                simplify(small, found)
            inner = small.best.point
            for how in _PADDINGS:
                point = {n: a for n, s in sets.items() if (a := s.padded(inner[n], *how))}
                if len(point) == len(sets) and not trials.check(point).fails:
                    break
        trials.spent += small.spent
        if small.best.point:
            break
    return trials.best is not before


def _miniature(trials: Trials, size: int, corner: int) -> Trials:
    """Trials of the statement with `corner` for `size` in its domains and parameters."""

    def resized(table: Mapping[str, str]) -> dict[str, str]:
        number = rf"(?<![\w.]){size}(?![\w.])"
        return {key: re.sub(number, str(corner), text) for key, text in table.items()}

    mapping = {key: value for key, value in trials.statement.mapping.items() if key != "where"}
    mapping["variables"] = resized(mapping["variables"])
    mapping["grid"] = resized(trials.best.cell.parameters)
    statement = Statement(mapping)
    return Trials(statement, Witness(statement.cells[0], {}, HOPELESS, _NO_WITNESS), trials.stop)


def _spectral_forms(sets: Sets, floats: Floats, size: int) -> list[Floats]:
    """A corner of a dense F Fᴴ is nearly scalar. These forms keep more of its character."""
    cones = [n for n, s in sets.items() if s.has_factor and s.shape[-1] == size]
    if not cones:
        return []
    leading = {}
    for name in cones:
        values, vectors = np.linalg.eigh(floats[name])
        top = vectors[..., -1:]
        leading[name] = values[..., -1:, None] * top @ adjoint(top)
    members = np.concatenate([array.reshape(-1, size, size) for array in leading.values()])
    basis = np.linalg.eigh(sum(m / (np.trace(m) or 1) for m in members))[1]
    rotated = {name: adjoint(basis) @ floats[name] @ basis for name in cones}
    # A trace of the original keeps a definite matrix definite.
    spiked = {name: leading[name] + 1e-3 * floats[name] / size for name in cones}
    return [{**floats, **rotated}, {**floats, **spiked}]
