"""The signs of polynomials that a counterexample would have, in one of several cases."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, combinations, permutations, product
from math import prod

import numpy as np
from flint import fmpq

from proofs_check.domains import C, Domain
from proofs_check.graph import Condition, Junction, Program
from proofs_check.proofs.quotients import Quotient, adjoint, determinant
from proofs_check.proofs.signs import ABOVE, ANY, AT_LEAST, RELATIONS, ZERO, Sign
from proofs_check.proofs.steps import BeyondLimits, Inapplicable, require
from proofs_check.proofs.translation import RingIsFull, Translation, signed

MAX_CASES, MAX_UNKNOWNS = 1000, 255
Cases = list[list[Sign]]  # all the signs of some case hold
# A set that only these define is kept by unitary maps.
_INVARIANT = {C.HERMITIAN, C.PSD, C.DEFINITE, C.UNIT_TRACE, C.BELOW_IDENTITY, C.CONTRACTION}
_INVARIANT |= {C.NORMAL, C.ORTHONORMAL_COLUMNS, C.UNIT_LENGTH, C.SUM_TO_IDENTITY}


def systems(program: Program, diagonal: str | None) -> tuple[Translation, Cases]:
    """`diagonal` names a matrix whose Hermitian part may be taken to be diagonal and sorted."""
    for size in 16, 64:  # a small ring is quicker
        with suppress(RingIsFull):
            return _systems(Translation(size), program, diagonal)
    return _systems(Translation(MAX_UNKNOWNS + 1), program, diagonal)


def _systems(t: Translation, program: Program, diagonal: str | None) -> tuple:
    for name, domain in program.domains.items():
        t.variables[name] = x = _entries(t, name, domain)
        for member in x.reshape(-1, *domain.member_shape) if domain.count else [x]:
            _constrain(t, domain, np.asarray(member))
    of_domains, alternatives = len(t.signs), [_cases(t, program.claim, holds=False)]
    for assumption in program.assumptions:
        with suppress(Inapplicable):  # to assume less is sound
            alternatives.append(_cases(t, assumption, holds=True))
    cases = _all_of(alternatives)
    if diagonal is not None:
        _diagonalise(t, program, diagonal, [*t.signs[of_domains:], *chain(*cases)])
    images = list(t.ring.gens())
    for name, domain in program.domains.items():
        if C.PSD in domain.constraints and name != diagonal:
            _substitute(images, t.variables[name], _factor(t, name, domain))
    return t, [[Sign(p.compose(*images), s) for p, s in [*case, *t.signs]] for case in cases]


def _entries(t: Translation, name: str, domain: Domain, keep: object = None) -> np.ndarray:
    x, is_hermitian = np.full(domain.shape, t.number(0)), C.HERMITIAN in domain.constraints
    for at in np.ndindex(domain.shape):
        if not is_hermitian or (at[-2] >= at[-1] and at[-1] < (keep or domain.shape[-1])):
            label = name + str(list(at) or "").replace(" ", "")
            x[at] = t.unknown(label)
            if domain.complex and not (is_hermitian and at[-1] == at[-2]):
                x[at] += t.i * t.unknown(f"#imag:{label}")
            if is_hermitian and not keep:
                x[(*at[:-2], at[-1], at[-2])] = x[at].conjugate()
    return x


def _factor(t: Translation, name: str, domain: Domain) -> np.ndarray:
    """A PSD matrix as L Lᴴ, where L is lower triangular with as many columns as its rank."""
    factor = _entries(t, f"#factor:{name}", domain, domain.rank or domain.shape[-1])
    t.know(factor.diagonal(0, -2, -1), ABOVE if C.DEFINITE in domain.constraints else AT_LEAST)
    return factor @ adjoint(factor)


def _minors(x: np.ndarray, size: int, principal: bool = False) -> list[Quotient]:
    picks = product(*(combinations(range(n), size) for n in x.shape))
    return [determinant(x[np.ix_(a, b)]) for a, b in picks if a == b or not principal]


def _constrain(t: Translation, domain: Domain, x: np.ndarray) -> None:
    """Constraints that are not named here are not used."""
    one, n, has = np.array(t.number(1)), (x.shape or [1])[-1], domain.constraints.__contains__
    rules = {
        C.BINARY: lambda: t.know(x * (x - one), ZERO),
        C.SIGNS: lambda: t.know(x * x - one, ZERO),
        C.NONNEGATIVE: lambda: t.know(x, AT_LEAST),
        C.POSITIVE: lambda: t.know(x, ABOVE),
        C.UNIT_DIAGONAL: lambda: t.know(x.diagonal() - one, ZERO),
        C.ZERO_DIAGONAL: lambda: t.know(x.diagonal(), ZERO),
        C.UNIT_SUM: lambda: t.know(x.sum() - one[()], ZERO),
        C.UNIT_LINE_SUMS: lambda: t.know([x.sum(0) - one, x.sum(1) - one], ZERO),
        C.UNIT_ROW_SUMS: lambda: t.know(x.sum(1) - one, ZERO),
        C.UNIT_TRACE: lambda: t.know(x.trace() - one[()], ZERO),
        C.SUM_TO_IDENTITY: lambda: t.know(x.sum(0) - t.eye(n), ZERO),
        C.UNIT_LENGTH: lambda: t.know((x * x.conj()).sum() - one[()], ZERO),
        C.UNIT_COLUMNS: lambda: t.know((x * x.conj()).sum(0) - one, ZERO),
        C.ORTHONORMAL_COLUMNS: lambda: t.know(adjoint(x) @ x - t.eye(n), ZERO),
        C.TRACE_PRESERVING: lambda: t.know((adjoint(x) @ x).sum(0) - t.eye(n), ZERO),
        C.NORMAL: lambda: t.know(adjoint(x) @ x - x @ adjoint(x), ZERO),
        C.BELOW_IDENTITY: lambda: _know_psd(t, t.eye(n) - x),
        C.CONTRACTION: lambda: _know_psd(t, t.eye(n) - adjoint(x) @ x),
    }
    for constraint in filter(has, rules):
        rules[constraint]()
    if domain.bounds:
        with suppress(Inapplicable):
            t.know([x - t.value(domain.bounds[0]), t.value(domain.bounds[1]) - x], AT_LEAST)
    for i, j, k in permutations(range(n), 3) if has(C.METRIC) else ():
        t.know(x[i, k] + x[k, j] - x[i, j], AT_LEAST)
    for i, j in product(range(n), repeat=2) if has(C.M_MATRIX) else ():
        t.know(
            determinant(x[: i + 1, : i + 1]) if i == j else -x[i, j], ABOVE if i == j else AT_LEAST
        )
    for size in range(n) if has(C.TOTALLY_NONNEGATIVE) else ():
        t.know(_minors(x, size + 1), ABOVE if size + 1 == n else AT_LEAST)
    if domain.rank and not has(C.PSD):
        t.know(_minors(x, domain.rank + 1), ZERO)


def _know_psd(t: Translation, x: np.ndarray) -> None:
    for size in range(len(x)):
        t.know(_minors(x, size + 1, principal=True), AT_LEAST)


def _cases(t: Translation, condition: Condition, holds: bool) -> Cases:
    if isinstance(condition, Junction):
        needs_all, parts = condition.needs_all, [_cases(t, x, holds) for x in condition.parts]
    else:
        needs_all, allowed = condition.relation != "!=", frozenset(RELATIONS[condition.relation])
        gaps = np.ravel(t.value(condition.smaller) - t.value(condition.larger))
        parts = [[[signed(gap.re(), allowed if holds else ANY - allowed)]] for gap in gaps]
    return _all_of(parts) if needs_all == holds else [*chain(*parts)]


def _all_of(parts: list[Cases]) -> Cases:
    if prod(map(len, parts)) > MAX_CASES:
        raise BeyondLimits(f"it has over {MAX_CASES:,} cases")
    return [[*chain(*case)] for case in product(*parts)]


def _substitute(images: list, entries: np.ndarray, values: np.ndarray) -> None:
    """Make the unknowns of a variable's entries stand for those of these values."""
    for entry, value in zip(entries.flat, np.ravel(values), strict=True):
        for old, new in (entry.re(), value.re()), (entry.im(), value.im()):
            if old.top.leading_coefficient() == 1:
                images[old.top.degrees().index(1)] = new.top


def _rotations(t: Translation, n: int, is_complex: bool) -> Iterator[np.ndarray]:
    """Their angle is no rational multiple of π, so their products are dense in SO(n) or U(n)."""
    c, s = t.number(fmpq(3, 5)), t.number(fmpq(4, 5))
    for k in range(n - 1):
        rotation = t.eye(n)
        rotation[k : k + 2, k : k + 2] = [[c, -s], [s, c]]
        yield rotation
    if is_complex:
        rotation = t.eye(n)
        rotation[0, 0] = c + s * t.i
        yield rotation


def _diagonalise(t: Translation, program: Program, name: str, signs: list[Sign]) -> None:
    x, chosen = t.variables[name], program.domains[name]
    turned = [
        other
        for other, domain in program.domains.items()
        if domain.constraints <= _INVARIANT and domain.complex >= chosen.complex
        and domain.member_shape[-2:] in (x.shape, x.shape[:1])
    ]  # fmt: skip
    require(name in turned and chosen.member_shape == x.shape == (len(x),) * 2, "it cannot rotate")
    for u in _rotations(t, len(x), chosen.complex):
        images = list(t.ring.gens())
        for other in turned:
            y, is_vector = t.variables[other], len(program.domains[other].member_shape) == 1
            _substitute(images, y, y @ u.T if is_vector else u @ y @ adjoint(u))
        require(all(p.compose(*images) == p for p, _ in signs), "the claim changes under rotation")
    part = x + adjoint(x)
    t.know(part[np.triu_indices(len(x), 1)], ZERO)
    t.know(part.diagonal()[:-1] - part.diagonal()[1:], AT_LEAST)
    if C.PSD in chosen.constraints:
        t.know(part.diagonal(), ABOVE if C.DEFINITE in chosen.constraints else AT_LEAST)
        t.know(part.diagonal()[chosen.rank or len(x) :], ZERO)
