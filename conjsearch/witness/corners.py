"""A counterexample of large arrays from one of small arrays, placed in their corners."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from conjsearch.witness.arrays import ONE, ZERO, Floats, parts
from conjsearch.witness.cutting import cuts_of
from conjsearch.witness.order import Complexity
from conjsearch.witness.trials import HOPELESS, Trials, View, Witness
from proofs_check.domains import Constraint as C
from proofs_check.domains import Domain
from proofs_check.errors import BadInput
from proofs_check.exact import Exact, Point
from proofs_check.language import Statement

LARGE = 10  # rows; smaller matrices are within reach of the other passes
LONG = 100  # entries of a vector, likewise
CORNERS = (2, 3, 4, 6)
_NEEDS_DIAGONAL = {C.DEFINITE, C.UNIT_DIAGONAL, C.ORTHONORMAL_COLUMNS, C.UNIT_LINE_SUMS}
_NO_WITNESS = Complexity(10**18, 0, 0, 0.0)


def into_corner(trials: Trials, view: View, simplify: Callable[[Trials, View], None]) -> bool:
    """Refute a miniature of the statement, simplify there, and pad. Whether that gained anything.

    The miniature is a guess that makes checks cheap. Only the check of the padded point counts.
    """
    before, domains = trials.best, trials.program.domains
    shapes = [d.member_shape for d in domains.values() if d.member_shape]
    size = max((max(s) for s in shapes if max(s) >= (LARGE if len(s) > 1 else LONG)), default=0)
    if not size:
        return False
    sources = [view.floats, *_spectral_forms(domains, view.floats, size)]
    for corner in CORNERS:
        try:
            small = _miniature(trials, size, corner)
            wanted = small.program.domains
        except BadInput:
            continue
        if any(np.greater(wanted[name].shape, d.shape).any() for name, d in domains.items()):
            continue
        cuts = itertools.zip_longest(*(cuts_of(domains, wanted, source) for source in sources))
        with small.allowance(0.04):
            for floats in filter(None, itertools.chain(*cuts)):
                if not (found := small.probe(floats)).score.fails:
                    break
        if small.best.point:
            with small.allowance(0.5):
                simplify(small, found)
            for point in _paddings(domains, small.best.point):
                if not trials.check(point).fails:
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


def _spectral_forms(domains: Mapping[str, Domain], floats: Floats, size: int) -> list[Floats]:
    """A corner of a dense PSD matrix is nearly scalar. These forms keep more of its character."""
    cones = [n for n, d in domains.items() if C.PSD in d.constraints and d.shape[-1] == size]
    if not cones:
        return []
    leading = {}
    for name in cones:
        values, vectors = np.linalg.eigh(floats[name])
        top = vectors[..., -1:]
        leading[name] = values[..., -1:, None] * top @ top.conj().swapaxes(-1, -2)
    members = np.concatenate([array.reshape(-1, size, size) for array in leading.values()])
    basis = np.linalg.eigh(sum(m / (np.trace(m) or 1) for m in members))[1]
    rotated = {name: basis.conj().T @ floats[name] @ basis for name in cones}
    # A trace of the original keeps a definite matrix definite.
    spiked = {name: leading[name] + 1e-3 * floats[name] / size for name in cones}
    return [{**floats, **rotated}, {**floats, **spiked}]


def _paddings(domains: Mapping[str, Domain], point: Point) -> Iterator[Point]:
    """Zeros around the corner, then ones on the diagonal, which a larger corner may outweigh."""
    for diagonal, scale in ((False, 1), (True, 1), (False, 10), (True, 10), (False, 100)):
        yield {n: _padded(d, point[n], diagonal, scale) for n, d in domains.items()}


def _padded(domain: Domain, corner: Exact, diagonal: bool, scale: int) -> Exact:
    if corner.shape == domain.shape:
        return corner
    padded = [np.full(domain.shape, ZERO, dtype=object) for _ in parts(corner)]
    if C.POSITIVE in domain.constraints:
        padded[0][...] = ONE
    elif C.METRIC in domain.constraints:
        padded[0][..., ~np.eye(domain.shape[-1], dtype=bool)] = corner.re.max() * scale
    elif len(domain.member_shape) > 1 and (diagonal or domain.constraints & _NEEDS_DIAGONAL):
        rest = np.arange(min(corner.shape[-2:]), min(domain.shape[-2:]))
        padded[0][..., rest, rest] = ONE
    for whole, part in zip(padded, parts(corner), strict=True):
        whole[tuple(map(slice, corner.shape))] = part * scale
    return Exact(*padded)
