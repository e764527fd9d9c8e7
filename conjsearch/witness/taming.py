"""Drawing a counterexample back from the extremes where a descent tends to leave it."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from conjsearch.witness.arrays import Floats, without_tiny
from conjsearch.witness.entrywise import normalise
from conjsearch.witness.trials import Trials, View
from proofs_check.domains import Constraint, Domain

C = Constraint
# The constraints that multiplying by a positive number keeps.
_CONE = {C.NONNEGATIVE, C.POSITIVE, C.HERMITIAN, C.PSD, C.DEFINITE, C.ZERO_DIAGONAL, C.METRIC}


def size_of(floats: Floats, names: tuple[str, ...]) -> float:
    return max(float(np.abs(floats[name]).max(initial=0)) for name in names) or 1.0


def rescaled(floats: Floats, names: tuple[str, ...], largest: float) -> Floats:
    factor = largest / size_of(floats, names)
    return {**floats, **{name: np.asarray(floats[name] * factor) for name in names}}


def with_scales(trials: Trials, view: View) -> View:
    """Find the groups of variables whose scale is free, and bring the others towards size 1."""
    domains = trials.program.domains
    cones = tuple(name for name, domain in domains.items() if domain.constraints <= _CONE)
    free: list[tuple[str, ...]] = []

    def is_free(names: tuple[str, ...]) -> bool:
        probes = (trials.probe(rescaled(view.floats, names, largest)) for largest in (50, 1))
        return all(probe.matches(view) for probe in probes)

    for name in cones:
        if is_free((name,)):
            free.append((name,))
            view = replace(view, floats=rescaled(view.floats, (name,), 1))
    bound = tuple(name for name in cones if (name,) not in free)
    for first, second in list(itertools.combinations(bound, 2))[:6]:
        sizes = size_of(view.floats, (first,)), size_of(view.floats, (second,))
        if max(sizes) > 4 * min(sizes):
            middle = np.sqrt(sizes[0]) * np.sqrt(sizes[1])
            balanced = rescaled(rescaled(view.floats, (first,), middle), (second,), middle)
            view = trials.better_of(view, balanced)
    if len(bound) > 1 and is_free(bound):
        free.append(bound)
        view = replace(view, floats=rescaled(view.floats, bound, 1))
    else:
        for names in dict.fromkeys([bound, *((name,) for name in bound)] if bound else []):
            view = _nearer_to_one(trials, view, names)
    return replace(view, free=tuple(free))


def _nearer_to_one(trials: Trials, view: View, names: tuple[str, ...]) -> View:
    size = size_of(view.floats, names)
    for target in (2, 9, 30, 90) if size > 1 else (1, 0.3, 0.1, 0.01):
        if (target < size / 1.5 if size > 1 else target > size * 1.5) and not (
            moved := trials.probe(rescaled(view.floats, names, target))
        ).score.fails:
            return moved
    return view


def tamed(trials: Trials, view: View) -> View:
    """Narrow wide ranges, turn small entries into zeros, and raise those that must not vanish."""
    start, domains = view, trials.program.domains
    for power in (0.15, 0.4, 0.6, 0.8):
        milder = {name: _compressed(domains[name], a, power) for name, a in view.floats.items()}
        if all(milder[name] is array for name, array in view.floats.items()):
            break
        if (view := trials.better_of(view, milder)) is not start:
            break
    for (name, domain), change in itertools.product(domains.items(), (_sparse, _floored)):
        for share in (0.1, 0.02, 3e-3, 3e-4, 1e-5, 1e-8):
            array = change(domain, view.floats[name], share)
            if np.array_equal(array, view.floats[name]):
                break
            changed = trials.probe({**view.floats, name: normalise(domain, array)})
            if changed.rivals(start):
                view = replace(changed, free=start.free)
                break
    return view


def _compressed(domain: Domain, array: np.ndarray, power: float) -> np.ndarray:
    """Widely spread eigenvalues or positive entries, raised to a power below 1."""

    def compress(values: np.ndarray) -> np.ndarray:
        shares = values / (values.max() or 1.0)
        return shares**power * values.max() if _small(values, 1e-3).any() else values

    changed = _through_sizes(domain, array, compress)
    return array if changed is array else normalise(domain, changed)


def drawn_in(trials: Trials, view: View) -> View:
    """Narrow the ranges in small steps, giving up most of the violation if need be."""
    domains, least = trials.program.domains, view.score.margin / 20
    groups = list(dict.fromkeys([tuple(domains), *((name,) for name in domains)]))
    for power in (0.7, 0.85, 0.93):
        for names, change in itertools.product(groups, (_regraded, _compressed)):
            while True:
                milder = {name: change(domains[name], view.floats[name], power) for name in names}
                if all(milder[name] is view.floats[name] for name in names):
                    break
                changed = trials.probe({**view.floats, **milder})
                if changed.score.fails or changed.score.margin > min(least, view.score.margin / 2):
                    break
                view = replace(changed, free=view.free)
    return view


def _regraded(domain: Domain, array: np.ndarray, power: float) -> np.ndarray:
    """A PSD matrix with its diagonal raised to a power below 1, and its correlations kept."""
    if C.PSD not in domain.constraints or C.SUM_TO_IDENTITY in domain.constraints:
        return array
    diagonal = np.einsum("...ii->...i", array).real
    if not _small(diagonal, 1e-3).any():
        return array
    lifts = np.where(diagonal > 0, diagonal / diagonal.max(), 1) ** ((power - 1) / 2)
    return normalise(domain, array * lifts[..., :, None] * lifts[..., None, :])


def _floored(domain: Domain, array: np.ndarray, share: float) -> np.ndarray:
    def floor(values: np.ndarray) -> np.ndarray:
        small = _small(values, share)
        return np.where(small, share * values.max(), values) if small.any() else values

    return _through_sizes(domain, array, floor)


def _small(values: np.ndarray, share: float) -> np.ndarray:
    return (values > 0) & (values < share * values.max())


def _through_sizes(
    domain: Domain, array: np.ndarray, function: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Apply a function to the eigenvalues of a PSD variable, or to nonnegative entries."""
    constraints = domain.constraints
    if C.PSD not in constraints:
        return function(array) if constraints & {C.POSITIVE, C.NONNEGATIVE} else array
    if constraints & {C.NONNEGATIVE, C.SUM_TO_IDENTITY}:
        return array
    values, vectors = np.linalg.eigh(array)
    noise = 1e-15 * values[..., -1:]
    values = np.where(values > noise, values, noise if C.DEFINITE in constraints else 0)
    if (changed := function(values)) is values:
        return array
    return vectors * changed[..., None, :] @ vectors.conj().swapaxes(-1, -2)


def _sparse(domain: Domain, array: np.ndarray, share: float) -> np.ndarray:
    if domain.constraints & {C.POSITIVE, C.METRIC, C.ORTHONORMAL_COLUMNS}:
        return array
    sparse = without_tiny(array, share)
    if C.PSD in domain.constraints:
        # A diagonal entry can vanish only with the rest of its row.
        needed = sparse.any(axis=-1, keepdims=True) | (C.DEFINITE in domain.constraints)
        return np.where(np.eye(array.shape[-1], dtype=bool) & needed, array, sparse)
    return sparse
