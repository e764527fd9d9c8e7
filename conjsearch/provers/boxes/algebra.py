"""The rules that need no calculus: sums, squaring, and exp or log of both sides."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from flint import fmpq

from conjsearch.provers.boxes.cuts import coefficients
from conjsearch.provers.boxes.terrain import PLAIN, Option, Rules, Terrain, flipped, variables
from proofs_check.proofs.boxes import VARIABLES, Analytic, atom, lifted
from proofs_check.proofs.steps import require


def _is_root(a: tuple[Any, ...]) -> bool:
    return a[0] == "abs" or (a[0] == "exp" and len(a) == 4 and "exp" not in a[2].argument)


def is_sum_of_logarithms(g: Analytic) -> bool:
    """Or one that has variables besides, and exponentials within its logarithms."""
    others = [text for text in g.atoms if text[:3] != "log"]
    is_inverse = "exp" in g.text and all(text in VARIABLES for text in others)
    return g.top.total_degree() == 1 and (is_inverse or not others)


def by_factors(here: Terrain, f: Analytic, wanted: set[int]) -> Rules:
    here.establish(f, wanted)
    return PLAIN


def _terms(g: Analytic) -> list[Analytic]:
    return [Analytic(g.atoms, g.top.context().term(c, powers)) for powers, c in g.top.terms()]


def is_termwise(here: Terrain, g: Analytic, sign: int) -> bool:
    return len(g.top) < 30 and all(here.signs(term) <= {0, sign} for term in _terms(g))


def summands(here: Terrain, g: Analytic, wanted: set[int]) -> Iterator[Analytic]:
    """Parts of g that have its sign, as the rest has."""
    for text, a in g.atoms.items():
        without = coefficients(g, text)[0]
        if without.top and here.seen(without) | here.seen(g - without) <= wanted | {0}:
            yield without
        elif a[0] == "exp" and len(linear := coefficients(g, text)) == 2:
            part = linear[1] * (atom(*a) - a[-1] - 1)  # exp(u) - u - 1 >= 0
            if variables(a[-1]) and here.seen(part) | here.seen(g - part) <= wanted - {0}:
                yield part
    for x in variables(g) if len(variables(g)) > 1 else ():
        part = sum((term for term in _terms(g) if x in term.text), lifted(0))
        if (g - part).top and here.seen(part) | here.seen(g - part) <= wanted:
            yield part


def by_sum(here: Terrain, g: Analytic, wanted: set[int], part: Analytic) -> Rules:
    part = here.read(part.text)
    first, second = sorted((part, g - part), key=lambda f: not here.signs(f) <= wanted)
    here.establish(second, wanted | {0})
    is_enough = here.signs(second) <= wanted
    here.establish(first, wanted | {0} if is_enough else wanted)
    return [{"sum": part.text}]


def by_bounded_atoms(here: Terrain, g: Analytic, wanted: set[int]) -> Iterator[Option]:
    """A function that is linear in a bounded atom is a mean of its values at the bounds."""
    for text, a in g.atoms.items():
        is_wave, t = a[0] in ("sin", "cos"), atom(*a)
        bounds = (lifted(-1), lifted(1)) if is_wave else here.ends.get(text, (None, None))
        if not all(bounds) or len(cs := coefficients(g, text)) != 2:
            continue
        if is_wave and cs[0].number is not None and (cs[0] ** 2 - cs[1] ** 2).number == 0:
            square = atom("cos", a[-1]) ** 2 if a[0] == "sin" else (g / cs[0]) ** 2
            yield partial(by_sum, here, g, wanted, square * cs[0] / 2)
            continue
        low, high = bounds
        if is_wave and here.seen(cs[1]) in ({1}, {-1}):
            worst = cs[0] - cs[1] * min(here.seen(cs[1])) * sum(wanted)
            if worst.top and here.seen(worst) <= wanted:
                yield partial(by_sum, here, g, wanted, worst)
            continue
        part = (cs[0] + cs[1] * high) * (t - low) / (high - low)
        if part.top and (g - part).top and here.seen(part) | here.seen(g - part) <= wanted:
            yield partial(by_sum, here, g, wanted, part)


def amplitudes(here: Terrain, g: Analytic, wanted: set[int]) -> Iterator[Option]:
    """For c + a sin(u) + b cos(u), where the wave's height is the root of a² + b²."""
    for text, wave in g.atoms.items():
        if wave[0] == "cos" and (sine := atom("sin", wave[-1])).text in g.atoms:
            a, b = coefficients(g, sine.text)[-1], coefficients(g, text)[-1]
            c = g - a * sine - b * atom(*wave)
            if not {text, sine.text} & {*a.atoms, *b.atoms, *c.atoms}:
                partner = a * atom(*wave) - b * sine
                yield partial(_by_amplitude, here, g, wanted, c, a**2 + b**2, partner)


def _by_amplitude(
    here: Terrain, g: Analytic, wanted: set[int], c: Analytic, square: Analytic, partner: Analytic
) -> Rules:
    """If c is the height, 2 c g is g² plus the square of the wave that is out of phase."""
    if (c**2 - square).reduced().top:
        return by_sum(here, g, wanted, c - here.power(square, fmpq(1, 2)) * sum(wanted))
    require(0 in wanted and here.sign(c) in wanted - {0}, "it touches 0")
    part, rest = partner**2 / (2 * c), g**2 / (2 * c)
    here.record((g - part).reduced(), [{"sum": rest.text}], wanted)
    return by_sum(here, g, wanted, part)


def by_exponentials(here: Terrain, g: Analytic, wanted: set[int]) -> Rules:
    part = sum((term for term in _terms(g) if term.top.leading_coefficient() > 0), lifted(0))
    here.establish(here.exp(part) - here.exp(part - g), wanted)
    return [{"apply": "exp", "to": part.text}]


def conjugates(here: Terrain, g: Analytic, wanted: set[int]) -> Iterator[Option]:
    """Squaring removes a root or abs."""
    for text, a in g.atoms.items():
        is_wanted = _is_root(a) and a[1] == 2 and (variables(a[-1]) or not variables(g))
        if is_wanted and len(cs := coefficients(g, text)) == 2:
            conjugate = cs[0] - cs[1] * atom(*a)
            if here.seen(conjugate) in ({1}, {-1}) and here.seen(cs[0] * cs[1]) != {1}:
                yield partial(_by_conjugate, here, g, wanted, conjugate)


def logarithms(here: Terrain, g: Analytic, wanted: set[int]) -> Iterator[Option]:
    """They remove an exponential that no slope would."""
    for text, a in g.atoms.items():
        if a[0] != "exp" or not (variables(a[-1]) or len(g.top) == 2):
            continue
        is_plain = a[-1].top.total_degree() < 2 and "(" not in a[-1].text
        cs = coefficients(g, text)
        is_awkward = len(g.top) == 2 or not (is_plain or (_is_root(a) and a[1] == 2))
        if is_awkward and cs[0].top and sum(bool(c.top) for c in cs) == 2:
            for part in (cs[0], g - cs[0]):
                if here.seen(part) == {1} and here.seen(g - part) == {-1}:
                    yield partial(_by_logarithms, here, g, wanted, part)


def _by_conjugate(here: Terrain, g: Analytic, wanted: set[int], conjugate: Analytic) -> Rules:
    product, signs = g * conjugate, flipped(wanted, here.sign(conjugate))
    here.establish(product.reduced(), signs)
    here.record(product, PLAIN, signs, f"({g.text})*({conjugate.text})")
    return PLAIN


def _by_logarithms(here: Terrain, g: Analytic, wanted: set[int], part: Analytic) -> Rules:
    here.establish(here.log(part) - here.log(part - g), wanted)
    return [{"apply": "log", "to": part.text}]
