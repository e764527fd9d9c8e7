"""The ways to show one function's sign, with the likeliest first. Samples rule the others out."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from conjsearch.provers.boxes import algebra, cuts
from conjsearch.provers.boxes.cuts import coefficients, free_variables
from conjsearch.provers.boxes.halving import halve, is_promising
from conjsearch.provers.boxes.terrain import PLAIN, Option, Rules, Terrain, flipped, variables
from proofs_check.proofs.boxes import VARIABLES, Analytic, atom, lifted
from proofs_check.proofs.steps import Refused, require

_LONGEST = 6000  # characters of a function that is worth going on with
_FEW_BOXES, _MANY_BOXES = 12, 1500  # the latter grows with the wrong turns allowed


def options(here: Terrain, g: Analytic, wanted: set[int]) -> Iterator[Option]:
    goal, sign = (here, g, wanted), sum(wanted)
    if len(g.text) > _LONGEST:
        return
    if sum(k % 2 for _, k in g.factors()[1:]) > 1:  # its factors change sign together
        yield from (partial(_split, *goal, *cut) for cut in cuts.sign_changes(here, g))
        return
    if (reduced := g.reduced()).text != g.text:
        yield partial(algebra.by_factors, here, reduced, wanted)
    if algebra.is_sum_of_logarithms(g):
        yield partial(algebra.by_exponentials, *goal)
    if algebra.is_termwise(here, g, sign):
        yield from (
            partial(algebra.by_sum, *goal, part) for part in islice(algebra.summands(*goal), 1)
        )
    can_halve = bool(sign and variables(g)) and is_promising(here, g, sign)
    if can_halve:
        yield partial(halve, here, g, sign, _FEW_BOXES * len(variables(g)) ** 4)
    if may_square := not any(a[0] == "log" and variables(a[-1]) for a in g.atoms.values()):
        yield from algebra.conjugates(*goal)
    yield from algebra.logarithms(*goal)
    if is_wavy := any(cuts.oscillates(here, g, x) for x in variables(g)):
        yield from algebra.by_bounded_atoms(*goal)
        yield from algebra.amplitudes(*goal)
        if (x := here.line(g)) and 0 not in wanted:  # its slopes will have zeros
            yield from _peelings(*goal, x)
    # A proof is easier to read without a divisor.
    slopes = sorted(_slopes(here, g), key=lambda s: _difficulty(here, s[2]) + 8 * bool(s[1].atoms))
    monotone = [s for s in slopes if len(here.seen(s[2])) == 1]
    simpler = [
        s for s in monotone if not s[1].atoms or _difficulty(here, s[2]) < _difficulty(here, g)
    ]
    yield from (partial(_by_slope, *goal, *s) for s in simpler[:2])
    touching = [*islice(cuts.touching_points(here, g), 3)] if sign else []
    yield from (partial(_split, *goal, *cut) for cut in touching)
    if can_halve and not touching:
        yield partial(halve, here, g, sign, _MANY_BOXES << 2 * int(here.expedition.turns))
    for x, m, slope in slopes if here.peeled < 3 and not touching and not is_wavy else ():
        if not m.atoms and len(here.seen(slope)) > 1:
            turning = (cut for cut in cuts.sign_changes(here, slope) if cut[0] == x)
            yield from (partial(_split, *goal, *cut, True) for cut in islice(turning, 1))
    yield from () if is_wavy else algebra.by_bounded_atoms(*goal)
    if (x := here.line(g)) and not touching:
        yield from _peelings(*goal, x)
    yield from (partial(algebra.by_sum, *goal, part) for part in islice(algebra.summands(*goal), 3))
    yield from (partial(_by_slope, *goal, *s) for s in monotone if s not in simpler[:2])
    yield from () if may_square else algebra.conjugates(*goal)
    for x in free_variables(here, g) if here.peeled < 2 and not here.line(g) else ():
        if here.is_interval(x):
            yield partial(_split, *goal, x, cuts.inner_cut(here, x, 0, []), True)


def _split(
    here: Terrain, g: Analytic, wanted: set[int], x: str, cut: Analytic, is_guess: bool = False
) -> Rules:
    return here.split(x, cut, lambda part, *change: part.settle(g, wanted, *change), is_guess)


def _divisors(here: Terrain, g: Analytic, x: str) -> Iterator[Analytic]:
    """Dividing by one of these may make g monotone, or its slope simpler."""
    yield lifted(1)
    for text, a in g.atoms.items():
        if x in text:
            cs = coefficients(g, text)
            yield from (cs[-1], atom(*a) ** (len(cs) - 1))
            yield from [cs[-1] * atom(*a) ** (len(cs) - 1)] * (a[0] == "exp")
    yield from (atom(x) - end for end in here.ends[x] if end and not here.line(g))


def _slopes(here: Terrain, g: Analytic) -> Iterator[tuple[str, Analytic, Analytic]]:
    """A variable, a divisor, and the slope of the quotient."""
    for x in free_variables(here, g):
        moving = (m / m.top.leading_coefficient() for m in _divisors(here, g, x))
        divisors = {m.text: m for m in moving if x in m.text or not m.atoms}
        for m in divisors.values():
            with suppress(KeyError):  # abs has no slope
                if x in (g / m).text and here.seen(m) in ({1}, {-1}):
                    yield x, m, (g / m).slope(x)


def _difficulty(here: Terrain, f: Analytic) -> int:
    unknown = [g for g, k in f.factors()[1:] if k > 0 and k % 2 and len(here.signs(g)) > 1]
    degrees = (item for g in unknown for item in zip(g.atoms, g.top.degrees(), strict=True))
    weights = {"log": 40, "exp": 4, "sin": 2, "cos": 2}
    moving = ((text, int(k)) for text, k in degrees if any(x in text for x in VARIABLES))
    return sum(len(g.top) for g in unknown) + sum(k * weights.get(t[:3], 1) for t, k in moving)


def _by_slope(
    here: Terrain, g: Analytic, wanted: set[int], x: str, m: Analytic, slope: Analytic
) -> Rules:
    """The quotient of g by m moves away from 0 as x leaves one of its ends."""
    f, signs, [way] = g / m, flipped(wanted, min(here.seen(m))), here.seen(slope)
    side = int(way * sum(signs) < 0 or (way == 0 and not here.ends[x][0]))
    if not (end := here.ends[x][side]):
        require(here.peeled < 4, "it has been turned over too often")
        here.sign(atom(x))
        ends = [(e**-1 if here.sign(e) else None) if e else lifted(0) for e in here.ends[x]]
        other, *change = here.replaced(x, atom(x) ** -1, *ends[::-1])
        other.peeled += 2
        return [{"invert": x}, *other.with_lemmas(other.settle(g, wanted, *change))]
    face = here.replaced(x, end)[0]
    limit = face.limit(f, x, end)
    is_strict_there = 0 not in signs and face.seen(limit) != {0}
    at_the_end = face.with_lemmas(face.settle(limit, signs if is_strict_there else signs | {0}))
    here.sign(m)
    # Slopes can be taken for ever. They must get simpler, or lower the order of a zero.
    is_stalled = face.seen(limit) != {0} and _difficulty(here, slope) >= _difficulty(here, g)
    with here.expedition.spending(is_stalled / 2):
        here.establish(slope * (1 - 2 * side), signs | {0} if is_strict_there else signs)
    rule = [{"slope": x, "from": ("low", "high")[side]}, *at_the_end]
    if not m.atoms:
        return rule
    here.record(f, rule, signs)
    return PLAIN


def _peelings(here: Terrain, g: Analytic, wanted: set[int], x: str) -> Iterator[Option]:
    """Cut off a piece at an awkward end, on which g is monotone. Balls can take the rest."""
    if cuts.oscillates(here, g, x):
        side = int(here.ends[x][1] is None)
        far = cuts.beyond_waves(here, g, x, side)
        if here.peeled < 2:
            yield partial(
                _split, here, g, wanted, x, far or cuts.inner_cut(here, x, side, []), True
            )
        return
    with suppress(KeyError, Refused):
        bends = cuts.crossings(here, g.slope(x), 12)
        for side in (0, 1) if here.is_free(x) and (bends or here.peeled < 2) else ():
            if cuts.is_awkward(here, g, x, side):
                yield partial(
                    _split, here, g, wanted, x, cuts.inner_cut(here, x, side, bends), not bends
                )
                return
