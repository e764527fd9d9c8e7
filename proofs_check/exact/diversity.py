"""The primitives of the diversity scores: weighted eigenvalues and power means."""

import numpy as np
from flint import arb

from proofs_check.exact import scalars
from proofs_check.exact.elementary import xlogx_of
from proofs_check.exact.products import prod
from proofs_check.exact.scalars import ONE, ZERO, Real, between, clamp, power
from proofs_check.exact.spectra import eig
from proofs_check.exact.values import Value, each, settle, total
from proofs_check.exact.work import Imprecise, Undefined, Work
from proofs_check.graph import Facts


def weighted_eig(work: Work, matrix: Value, weights: Value) -> Value:
    p = weights.re
    work.spend(4 * matrix.re.size, matrix.height + weights.height)
    roots = each(lambda x: power(work, x, scalars.HALF), p)
    scales = np.multiply.outer(roots, roots)
    np.fill_diagonal(scales, p)
    weighted = settle(work, matrix * Value(scales))
    weighted.facts = Facts(psd=True, rank=matrix.facts.rank)
    # Z diag(p) has the same eigenvalues, and is rational when the square roots are not.
    similar = (Value(matrix.re) if weighted.im is None else matrix) * Value(p)
    return eig(work, weighted, similar)


def power_mean(work: Work, values: Value, weights: Value, order: Value | float) -> Value:
    """(Σ w x^t)^(1/t) over the entries with w > 0, and its limits at t = 0 and ±inf."""
    own_weights = values.re is weights.re
    x, w = values.re, weights.re
    # That the weights sum to 1 is how the language builds them; balls could not confirm it.
    if total(work, (0,), weights).re.item() != ONE:
        raise Undefined("weights that sum to 1")
    pairs = [(x, w) for x, w in zip(x.tolist(), w.tolist(), strict=True) if not scalars.is_zero(w)]
    if not any(w > ZERO for _, w in pairs):
        raise Imprecise("no weight is certainly > 0")
    if not own_weights and not all(x > ZERO for x, _ in pairs):
        if any(x <= ZERO and w > ZERO for x, w in pairs):
            raise Undefined("entries > 0 wherever the weight is not 0")
        raise Imprecise("an entry is too close to 0, and its weight may not be 0")
    t = order if isinstance(order, float) else order.re.item()
    if all(x == pairs[0][0] for x, _ in pairs):
        return Value(pairs[0][0])
    if isinstance(t, float):
        return Value(_extreme_mean(work, pairs, -1 if t > 0 else 0))
    if t == ZERO or t != ZERO:
        return Value(_finite_mean(work, pairs, t, own_weights))
    # The mean grows with its order. Orders too near 0 would lose every digit to cancellation.
    reach = t.abs_upper().max(arb((1, -work.bits // 2))).upper()
    low, high = (_finite_mean(work, pairs, end, own_weights) for end in (-reach, reach))
    return Value(between(low, high))


def _extreme_mean(work: Work, pairs: list[tuple[Real, Real]], place: int) -> Real:
    """The extreme x on a support that may be only partly known."""
    from proofs_check.exact.order import in_order

    certain = [x for x, w in pairs if w > ZERO]
    [inner] = in_order(work, certain, [place], work.max_height)
    if len(certain) == len(pairs):
        return inner
    [outer] = in_order(work, [x for x, _ in pairs], [place], work.max_height)
    return inner if inner == outer else clamp(between(inner, outer))


def _finite_mean(work: Work, pairs: list[tuple[Real, Real]], t: Real, own_weights: bool) -> Real:
    work.spend(scalars.FUNCTION_COST * len(pairs), work.max_height // 4)
    if t == ZERO:
        if own_weights:
            return sum((xlogx_of(x) for x, _ in pairs), arb(0)).exp()
        factors = settle(work, Value([power(work, x, w) for x, w in pairs]))
        return prod(work, (0,), factors).re.item()
    if not own_weights:
        return power(work, _sum(work, [w * power(work, x, t) for x, w in pairs]), 1 / t)
    unknown = sum(not x > ZERO for x, _ in pairs)
    if not unknown or t > -ONE:
        return power(work, _sum(work, [power(work, x, t + 1) for x, _ in pairs]), 1 / t)
    # Here t < 0. An entry that may be 0 adds at most 1 to the sum at t = -1, and any amount below.
    known = _sum(work, [power(work, x, t + 1) for x, _ in pairs if x > ZERO])
    least = 1 / (known + unknown) if t == -ONE else ZERO
    return clamp(between(least, power(work, known, 1 / t)))


def _sum(work: Work, terms: list[Real]) -> Real:
    return total(work, (0,), settle(work, Value(terms))).re.item()
