"""Proving what `Op.REQUIRE` asks of its argument.

A premise is proved by a fact, by exact arithmetic, or by enclosures that leave no doubt. One that
is disproved raises `Undefined`, and any other is recorded as a doubt.
"""

import numpy as np

from proofs_check.exact import spectra
from proofs_check.exact.scalars import ONE, ZERO, clamp
from proofs_check.exact.values import Value
from proofs_check.exact.work import Work
from proofs_check.graph import Hypothesis


def require(work: Work, hypothesis: Hypothesis, value: Value) -> Value:
    if value.facts.show(hypothesis):
        return value
    match hypothesis:
        case Hypothesis.REAL:
            return Value(_real_part(work, value))
        case Hypothesis.NONNEGATIVE:
            entries = _real_part(work, value)
            work.require((entries >= ZERO).all(), (entries < ZERO).any(), "entries >= 0")
            return Value(entries).entrywise(clamp)
        case Hypothesis.POSITIVE:
            entries = _real_part(work, value)
            work.require((entries > ZERO).all(), (entries <= ZERO).any(), "entries > 0")
        case Hypothesis.HERMITIAN:
            _require_hermitian(work, value)
        case Hypothesis.PSD:
            require(work, Hypothesis.HERMITIAN, value)
            for index in np.ndindex(value.shape[:-2]):
                sign = spectra.least_sign(work, value[index] if index else value)
                work.require(sign >= ZERO, sign < ZERO, "a positive semidefinite matrix")
        case Hypothesis.UNIT_DIAGONAL:
            entries = _real_part(work, value.linear(lambda part: part.diagonal(0, -2, -1)))
            work.require((entries == ONE).all(), (entries != ONE).any(), "a unit diagonal")
        case _:
            raise NotImplementedError(hypothesis)
    return value


def _real_part(work: Work, value: Value) -> np.ndarray:
    if value.im is not None:
        work.require((value.im == ZERO).all(), (value.im != ZERO).any(), "a real argument")
    return value.re


def _require_hermitian(work: Work, value: Value) -> None:
    # Two balls that look alike need not hold the same number, but one on the diagonal is itself.
    rows, columns = np.triu_indices(value.shape[-1], 1)
    left, right = value[..., rows, columns], value.conjugate()[..., columns, rows]
    pairs = list(zip(left.numbers(), right.numbers(), strict=True))
    if value.im is not None:
        pairs += [(x, ZERO) for x in value.im.diagonal(0, -2, -1).flat]
    equal, unequal = all(x == y for x, y in pairs), any(x != y for x, y in pairs)
    work.require(equal, unequal, "a Hermitian matrix")
