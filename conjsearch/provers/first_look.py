"""A look at a few points of a cell: a proof is empty if none counts, and hopeless if one fails."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from fractions import Fraction
from functools import partial
from itertools import islice
from time import process_time

import numpy as np
from flint import arb

from conjsearch.advice.samples import Sample, Sampler
from conjsearch.sets.base import set_of
from proofs_check.domains import C, Domain
from proofs_check.exact import Exact, Verdict, decide, precision
from proofs_check.exact.decision import judge
from proofs_check.exact.values import Value
from proofs_check.exact.work import Exhausted, Work
from proofs_check.graph import Comparison, Op, Program, Relation

_ENOUGH = 4  # points at which the claim holds
_SHARES = 8  # of the sampler's usual work, this takes one
_MOST_STEPS = 20_000_000  # for one point
_MOST_UNKNOWNS = 24
_LEVELS = [Fraction(1), Fraction(0), *(Fraction(1, k) for k in (2, 3, 4)), Fraction(2)]
_TRAPS = [Fraction(k) for k in (0, -1, 1, -10, 10)]  # which typical points miss
_TRAP_STEPS, _TRAP_SECONDS, _TRAP_ENTRIES = 100_000, 0.01, 200  # since the provers wait


class Sight(Enum):
    """A point counts if it meets the assumptions and gives the claim a value."""

    HOLDS = auto()  # some point counts
    FAILS = auto()  # the claim is false at one
    NO_POINT = auto()  # none of those tried counts
    NO_VALUE = auto()  # the claim is undefined at all of them


def look(program: Program) -> Sight:
    is_estimated = any(node.op is Op.ESTIMATE for node in program.nodes)
    counted, undefined = 0, set()
    for sample in Sampler(_SHARES).samples(program, program.nodes):
        undefined.add(bool(sample.undefined))
        if _counts(sample, program):
            if not is_estimated and _clearly_fails(sample, program):
                return Sight.FAILS
            if (counted := counted + 1) == _ENOUGH:
                break
    if counted:
        return Sight.FAILS if not is_estimated and _fails_at_a_trap(program) else Sight.HOLDS
    for point in _plain_points(program.domains):
        verdict = decide(program, point, 64, max_steps=_MOST_STEPS).verdict
        if verdict in (Verdict.HOLDS, Verdict.VIOLATED):
            return Sight.HOLDS if verdict is Verdict.HOLDS else Sight.FAILS
    with suppress(Exhausted), np.errstate(all="ignore"):
        if _solves_assumptions(program):
            return Sight.HOLDS
    return Sight.NO_VALUE if undefined == {True} else Sight.NO_POINT


def _counts(sample: Sample, program: Program) -> bool:
    has_value = all(node in sample.values for node in program.nodes)
    return has_value and all(map(sample.meets, program.assumptions))


def _clearly_fails(sample: Sample, program: Program) -> bool:
    with precision(64):
        is_inside = all(judge(sample, each)[0] for each in program.assumptions)
        return is_inside and judge(sample, program.claim)[0] is False


def _fails_at_a_trap(program: Program) -> bool:
    if sum(np.prod(domain.shape) for domain in program.domains.values()) > _TRAP_ENTRIES:
        return False
    deadline = process_time() + _TRAP_SECONDS
    for level in _TRAPS:
        point = {name: Exact(np.full(x.shape, level)) for name, x in program.domains.items()}
        if decide(program, point, 64, max_steps=_TRAP_STEPS).verdict is Verdict.VIOLATED:
            return True
        if level < 0 and process_time() > deadline:
            break
    return False


def _plain_points(domains: Mapping[str, Domain]) -> Iterator[dict[str, Exact]]:
    """Constant arrays and multiples of the identity, where equations are often met."""
    for pattern in (np.ones, lambda shape: np.eye(*shape[-2:]) if shape[1:] else np.ones(shape)):
        ones = {
            name: np.broadcast_to(pattern(x.shape), x.shape).astype(int).astype(object)
            for name, x in domains.items()
        }
        yield {name: Exact(x * Fraction(1, int(np.sum(x)) or 1)) for name, x in ones.items()}
        yield from ({name: Exact(x * level) for name, x in ones.items()} for level in _LEVELS)


def _solves_assumptions(program: Program) -> bool:
    """By Gauss-Newton steps in floats, on the variables whose entries can move one by one."""
    movable = [
        name
        for name, domain in program.domains.items()
        if domain.constraints <= {C.POSITIVE, C.NONNEGATIVE, C.BOUNDED} and not domain.rank
    ]
    comparisons = [each for each in program.assumptions if isinstance(each, Comparison)]
    for seed in range(8 if movable and comparisons else 0):
        rng = np.random.default_rng(seed)
        start = {
            name: np.reshape([set_of(x).typical(rng, 1, 0) for _ in range(x.count or 1)], x.shape)
            for name, x in program.domains.items()
        }
        every = ((name, i) for name in movable for i in np.ndindex(start[name].shape))
        places = [*islice(every, _MOST_UNKNOWNS)]

        def at(shifts: np.ndarray, start: dict = start, places: list = places) -> Sample | None:
            point = {name: np.array(x) for name, x in start.items()}
            for (name, index), shift in zip(places, shifts, strict=True):
                point[name][index] += shift
            return _sample_at(program, point, movable)

        shifts = np.zeros(len(places))
        sample = at(shifts)
        for _ in range(20):
            if sample is None:
                break
            if _counts(sample, program):
                return True
            misses = _misses(sample, comparisons)
            nearby = [at(shifts + step) or sample for step in 1e-7 * np.eye(len(places))]
            slopes = np.array([_misses(each, comparisons) - misses for each in nearby]).T / 1e-7
            if not np.isfinite(slopes).all():
                break
            step = np.linalg.lstsq(slopes, -misses, rcond=1e-6)[0]
            for _ in range(8):
                if sample := at(shifts + step):
                    break
                step /= 2
            shifts += step
    return False


def _sample_at(program: Program, point: dict[str, np.ndarray], moved: list[str]) -> Sample | None:
    """None if a variable has left its domain."""
    values = {}
    with precision(64):
        for name, x in point.items():
            radius = 2.0**-40 * float(np.abs(x).max())
            floats = Value(x.real, x.imag if program.domains[name].complex else None)
            values[name] = floats.entrywise(partial(arb, rad=radius))
        sample = Sample(Work(64, 0, _MOST_STEPS), program.nodes, values)
    for name in moved:
        domain = program.domains[name]
        low, high = map(sample.floats, domain.bounds) if domain.bounds else (0, np.inf)
        if domain.constraints and not np.all((low < point[name]) & (point[name] < high)):
            return None
    return sample


def _misses(sample: Sample, comparisons: list[Comparison]) -> np.ndarray:
    """An inequality is aimed at a little inside its boundary."""
    return np.concatenate(
        [
            slack if each.relation is Relation.EQUAL else np.minimum(slack - 1e-3, 0)
            for each in comparisons
            for slack in [sample.slack(each)]
        ]
    )
