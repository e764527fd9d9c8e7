"""Drawing a counterexample back from the extremes where a descent tends to leave it."""

import itertools
from dataclasses import replace
from functools import partial

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.sets.base import ArraySet
from conjsearch.sets.floats import are_small
from conjsearch.witness.trials import Trials, View


def size_of(floats: Floats, names: tuple[str, ...]) -> float:
    return max(float(np.abs(floats[name]).max(initial=0)) for name in names) or 1.0


def rescaled(floats: Floats, names: tuple[str, ...], largest: float) -> Floats:
    factor = largest / size_of(floats, names)
    return {**floats, **{name: np.asarray(floats[name] * factor) for name in names}}


def with_scales(trials: Trials, view: View) -> View:
    """Find the groups of variables whose scale is free, and bring the others towards size 1."""
    sets = trials.sets
    cones = tuple(name for name, within in sets.items() if within.is_cone)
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


def narrow_ranges(trials: Trials, view: View) -> View:
    """Narrow wide ranges, turn small entries into zeros, and raise those that must not vanish."""
    start, sets = view, trials.sets
    for power in (0.15, 0.4, 0.6, 0.8):
        milder = {name: _compressed(sets[name], a, power) for name, a in view.floats.items()}
        if all(milder[name] is array for name, array in view.floats.items()):
            break
        if (view := trials.better_of(view, milder)) is not start:
            break
    for (name, within), zeros in itertools.product(sets.items(), (True, False)):
        change = within.sparsified if zeros else partial(_floored, within)
        for share in (0.1, 0.02, 3e-3, 3e-4, 1e-5, 1e-8):
            array = change(view.floats[name], share)
            if np.array_equal(array, view.floats[name]):
                break
            changed = trials.probe({**view.floats, name: within.normalise(array)})
            if changed.rivals(start):
                view = replace(changed, free=start.free)
                break
    return view


def _compressed(within: ArraySet, array: np.ndarray, power: float) -> np.ndarray:
    """Widely spread eigenvalues or positive entries, raised to a power below 1."""

    def compress(values: np.ndarray) -> np.ndarray:
        shares = values / (values.max() or 1.0)
        return shares**power * values.max() if are_small(values, 1e-3).any() else values

    changed = within.resized(array, compress)
    return array if changed is array else within.normalise(changed)


def narrow_stepwise(trials: Trials, view: View) -> View:
    """Narrow the ranges in small steps, giving up most of the violation if need be."""
    sets, least = trials.sets, view.score.margin / 20
    groups = list(dict.fromkeys([tuple(sets), *((name,) for name in sets)]))
    changes = (lambda within, array, power: within.regraded(array, power)), _compressed
    for power in (0.7, 0.85, 0.93):
        for names, change in itertools.product(groups, changes):
            while True:
                milder = {name: change(sets[name], view.floats[name], power) for name in names}
                if all(milder[name] is view.floats[name] for name in names):
                    break
                changed = trials.probe({**view.floats, **milder})
                if changed.score.fails or changed.score.margin > min(least, view.score.margin / 2):
                    break
                view = replace(changed, free=view.free)
    return view


def _floored(within: ArraySet, array: np.ndarray, share: float) -> np.ndarray:
    def floor(values: np.ndarray) -> np.ndarray:
        small = are_small(values, share)
        return np.where(small, share * values.max(), values) if small.any() else values

    return within.resized(array, floor)
