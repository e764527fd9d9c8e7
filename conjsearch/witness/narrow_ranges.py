"""Drawing a counterexample back from the extremes where a descent tends to leave it."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from conjsearch.chunks import Floats
from conjsearch.sets.floats import largest
from conjsearch.witness.trials import Trials, View


def rescaled(floats: Floats, names: Sequence[str], size: float) -> Floats:
    """With these variables scaled together, so that their largest entry has this size."""
    old = largest(*(floats[name] for name in names))
    return {**floats, **{name: np.asarray(floats[name] / old * size) for name in names}}


def with_scales(trials: Trials, view: View) -> View:
    """Find the groups of variables whose scale is free, and bring the others towards size 1."""

    def is_free(names: tuple[str, ...]) -> bool:
        probes = (trials.probe(rescaled(view.floats, names, size)) for size in (50, 1))
        return all(math.isclose(p.score.margin, view.score.margin, rel_tol=1e-3) for p in probes)

    cones = [name for name, within in trials.sets.items() if within.is_cone]
    for name in cones:
        if is_free((name,)):
            view = View(rescaled(view.floats, [name], 1), view.score, (*view.free, (name,)))
    bound = tuple(name for name in cones if (name,) not in view.free)
    for first, second in list(itertools.combinations(bound, 2))[:6]:
        low, high = sorted(largest(view.floats[name]) for name in (first, second))
        if high > 4 * low:
            middle = math.sqrt(low) * math.sqrt(high)
            balanced = rescaled(rescaled(view.floats, [first], middle), [second], middle)
            view = trials.better_of(view, balanced)
    if len(bound) > 1 and is_free(bound):
        return View(rescaled(view.floats, bound, 1), view.score, (*view.free, bound))
    for names in dict.fromkeys([bound, *((name,) for name in bound)] if bound else []):
        size = largest(*(view.floats[name] for name in names))
        targets = (2, 9, 30, 90) if size > 1 else (1, 0.3, 0.1, 0.01)
        nearer = [to for to in targets if (to < size / 1.5 if size > 1 else to > size * 1.5)]
        probes = (trials.probe(rescaled(view.floats, names, to)) for to in nearer)
        view = next((p._replace(free=view.free) for p in probes if not p.score.fails), view)
    return view


def narrow_ranges(trials: Trials, view: View) -> View:
    """Narrow wide ranges, and turn small entries into zeros."""
    start, sets = view, trials.sets
    for power in (0.15, 0.4, 0.6, 0.8):
        milder = {name: sets[name].compressed(a, power) for name, a in view.floats.items()}
        if _is_same(view, milder) or (view := trials.better_of(view, milder)) is not start:
            break
    for name, within in sets.items():
        for share in (0.1, 0.02, 3e-3, 3e-4, 1e-5, 1e-8):
            sparse = within.sparsified(view.floats[name], share)
            if _is_same(view, {name: sparse}):
                break
            changed = trials.probe({**view.floats, name: within.normalise(sparse)})
            if changed.rivals(start):
                view = changed._replace(free=start.free)
                break
    return view


def narrow_stepwise(trials: Trials, view: View) -> View:
    """Narrow the ranges in small steps, giving up most of the violation if need be."""
    sets, least = trials.sets, view.score.margin / 20
    groups = dict.fromkeys([tuple(sets), *((name,) for name in sets)])
    moves = [{n: s.regraded for n, s in sets.items()}, {n: s.compressed for n, s in sets.items()}]
    for power, names, move in itertools.product((0.7, 0.85, 0.93), groups, moves):
        while not _is_same(view, milder := {n: move[n](view.floats[n], power) for n in names}):
            changed = trials.probe({**view.floats, **milder})
            if changed.score.fails or changed.score.margin > min(least, view.score.margin / 2):
                break
            view = changed._replace(free=view.free)
    return view


def _is_same(view: View, changes: Floats) -> bool:
    return all(np.array_equal(array, view.floats[name]) for name, array in changes.items())
