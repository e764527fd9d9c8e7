"""The signs of polynomials that a counterexample would have, in one of several cases."""

from contextlib import suppress
from itertools import chain, combinations, product
from math import prod
from typing import Any

import numpy as np
from flint import fmpq

from proofs_check.domains import C, Domain
from proofs_check.graph import Condition, Junction, Program
from proofs_check.proofs.signs import ABOVE, ANY, AT_LEAST, AT_MOST, RELATIONS, ZERO, Sign
from proofs_check.proofs.steps import BeyondLimits, Inapplicable, Step, require
from proofs_check.proofs.translation import Quotient, Translation, adjoint, determinant, signed

MAX_CASES, MAX_UNKNOWNS = 1000, 255
Cases = list[list[Sign]]  # all the signs of some case hold
# A set that only these define is kept by unitary maps.
_INVARIANT = {C.HERMITIAN, C.PSD, C.DEFINITE, C.UNIT_TRACE, C.BELOW_IDENTITY, C.CONTRACTION}
_INVARIANT |= {C.NORMAL, C.ORTHONORMAL_COLUMNS, C.UNIT_LENGTH, C.SUM_TO_IDENTITY}


def systems(program: Program, step: Step, size: int = 16) -> tuple[Translation, Cases]:
    """The step may name a matrix whose Hermitian part is taken to be `diagonal` and sorted."""
    try:
        return _systems(t := Translation(size, "vectors" in step), program, step.get("diagonal"))
    except BeyondLimits:
        if size < len(t.names) <= MAX_UNKNOWNS:  # a small ring is quicker, so it came first
            return systems(program, step, 4 * size)
        raise


def _systems(t: Translation, program: Program, diagonal: Any) -> tuple[Translation, Cases]:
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


def _entries(t: Translation, name: str, domain: Domain, keep: int = 0) -> np.ndarray:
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


def _minors(x: np.ndarray, sizes: Any = None, principal: bool = False) -> list[Quotient]:
    picks = ([combinations(range(n), k) for n in x.shape] for k in sizes or range(1, len(x) + 1))
    pairs = (pair for rows, columns in picks for pair in product(rows, columns))
    return [determinant(x[np.ix_(a, b)]) for a, b in pairs if a == b or not principal]


def _constrain(t: Translation, domain: Domain, x: np.ndarray) -> None:
    """Constraints that are not named here are not used."""
    one, n, has = np.array(t.number(1)), (x.shape or [1])[-1], domain.constraints.__contains__
    zeros = {
        C.BINARY: lambda: x * (x - one),
        C.SIGNS: lambda: x * x - one,
        C.UNIT_DIAGONAL: lambda: x.diagonal() - one,
        C.ZERO_DIAGONAL: lambda: x.diagonal(),
        C.UNIT_SUM: lambda: one - x.sum(),
        C.UNIT_LINE_SUMS: lambda: [x.sum(0) - one, x.sum(1) - one],
        C.UNIT_ROW_SUMS: lambda: x.sum(1) - one,
        C.UNIT_TRACE: lambda: one - x.trace(),
        C.SUM_TO_IDENTITY: lambda: x.sum(0) - t.eye(n),
        C.UNIT_LENGTH: lambda: one - (x * x.conj()).sum(),
        C.UNIT_COLUMNS: lambda: one - (x * x.conj()).sum(0),
        C.ORTHONORMAL_COLUMNS: lambda: adjoint(x) @ x - t.eye(n),
        C.TRACE_PRESERVING: lambda: (adjoint(x) @ x).sum(0) - t.eye(n),
        C.NORMAL: lambda: adjoint(x) @ x - x @ adjoint(x),
    }
    at_least_zero = {
        C.NONNEGATIVE: lambda: x,
        C.BELOW_IDENTITY: lambda: _minors(t.eye(n) - x, principal=True),
        C.CONTRACTION: lambda: _minors(t.eye(n) - adjoint(x) @ x, principal=True),
        C.METRIC: lambda: x[:, :, None] + x - x[:, None],
        C.M_MATRIX: lambda: [*-x[~np.eye(n, dtype=bool)], *_minors(x, principal=True)],
        C.TOTALLY_NONNEGATIVE: lambda: _minors(x),
    }
    for table, allowed in ({C.POSITIVE: x.copy}, ABOVE), (at_least_zero, AT_LEAST), (zeros, ZERO):
        t.know([y for key in filter(has, table) for y in np.ravel(table[key]())], allowed)
    for end, allowed in zip(domain.bounds or (), (AT_LEAST, AT_MOST), strict=False):
        with suppress(Inapplicable):
            t.know(x - t.value(end), allowed)
    if domain.rank and not has(C.PSD):
        t.know(_minors(x, [domain.rank + 1]), ZERO)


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


def _diagonalise(t: Translation, program: Program, name: str, signs: list[Sign]) -> None:
    x, chosen = t.variables[name], program.domains[name]
    turned = [
        other
        for other, domain in program.domains.items()
        if domain.constraints <= _INVARIANT and domain.complex >= chosen.complex
        and domain.member_shape[-2:] in (x.shape, x.shape[:1])
    ]  # fmt: skip
    require(name in turned and chosen.member_shape == x.shape == (len(x),) * 2, "it cannot rotate")
    # The angle is no rational multiple of π, so products of these are dense in SO(n) or U(n).
    c, s = t.number(fmpq(3, 5)), t.number(fmpq(4, 5))
    turns = [(k, [[c, -s], [s, c]]) for k in range(len(x) - 1)]
    for k, turn in turns + [(0, [[c + s * t.i]])] * chosen.complex:
        u, images = t.eye(len(x)), list(t.ring.gens())
        u[k : k + len(turn), k : k + len(turn)] = turn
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
