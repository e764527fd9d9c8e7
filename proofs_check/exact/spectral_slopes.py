"""The slopes of eigenvalues, of functions of a definite matrix, and of the diversity scores.

`decomposition` gives B = Q diag(λ) Qᵀ, with the eigenvalues of A and ‖A − B‖_F <= error. The
slopes at B can be computed in balls, and perturbation bounds carry them over to A.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from flint import arb, arb_mat

from proofs_check.exact import decomposition
from proofs_check.exact.scalars import FUNCTION_COST, HALF, ONE, ZERO, Real, between, plus_or_minus
from proofs_check.exact.slopes import Map, compute, harmless
from proofs_check.exact.values import Value, to_array, to_matrix
from proofs_check.exact.work import Imprecise, Work
from proofs_check.graph import Op


def slope_map(work: Work, op: Op, place: int, *given: Any) -> Map:
    do = partial(compute, work)

    def trace(a: Value, b: Value) -> Value:
        return do(Op.SUM, (0, 1), Value(do(Op.MULTIPLY, a, b.conjugate()).re))

    match op, place, given:
        case Op.EIG, 0, (_, a):
            return _of_eigenvalues(work, a)
        case Op.SINGULAR_VALUES, 0, (y, a):
            wide = (lambda x: x) if a.shape[0] <= a.shape[1] else Value.adjoint
            squares = _of_eigenvalues(work, do(Op.MATMUL, wide(a), wide(a).adjoint()))
            return lambda d: do(
                Op.DIVIDE, squares(_even(do(Op.MATMUL, wide(d), wide(a).adjoint()))), harmless(y, y)
            )
        case Op.WEIGHTED_EIG, _, (_, z, p):
            roots = do(Op.POWER, p, Value(HALF))
            scales = do(Op.MULTIPLY, roots[:, None], roots)
            weighted = do(Op.MULTIPLY, z, scales)
            slopes = _of_eigenvalues(work, weighted)
            if not place:
                return lambda d: slopes(do(Op.MULTIPLY, d, scales))
            return lambda d: slopes(
                _even(do(Op.MULTIPLY, weighted, do(Op.DIVIDE, d, harmless(p, p))))
            )
        case Op.LOGM, 0, (_, a):
            return _of_function(work, a, None)
        case Op.POWM, 0, (_, a, t):
            return _of_function(work, a, arb(t.re.item()))
        case Op.POWM, 1, (y, a, _):
            return partial(do, Op.MULTIPLY, do(Op.MATMUL, do(Op.LOGM, a), y))
        case Op.TRACE_LOG, 0, (_, _, s):
            return partial(trace, do(Op.LOGM, s))
        case Op.TRACE_LOG, 1, (_, r, s):
            logarithm = _of_function(work, s, None)
            return lambda d: trace(r, logarithm(d))
        case Op.POWER_MEAN, 0 | 1, (y, x, w, Value() as t):
            weights = _of_mean(do, place, y, x, w, t)
            return lambda d: do(Op.SUM, (0,), do(Op.MULTIPLY, weights, d))
    raise Imprecise("it has no rule")


def _even(matrix: Value) -> Value:
    """(M + Mᴴ) / 2."""
    return (matrix + matrix.adjoint()) * Value(HALF)


def _of_mean(do: Callable[..., Value], place: int, y: Value, x: Value, w: Value, t: Value) -> Value:
    """The gradient of a power mean in x or in w. An entry of constant weight 0 plays no part."""
    ratios = do(Op.DIVIDE, Value(np.where(w.re == ZERO, ONE, x.re), None, x.height), y)
    logarithms = do(Op.LOG, ratios)  # which also proves that they are > 0
    if not place:
        return do(Op.MULTIPLY, w, do(Op.POWER, ratios, do(Op.SUBTRACT, t, Value(ONE))))
    shares = logarithms if t.re.item() == ZERO else do(Op.DIVIDE, do(Op.POWER, ratios, t), t)
    return do(Op.MULTIPLY, y, shares)


def _in_basis(work: Work, matrix: Value, slope: Value) -> tuple[arb_mat, arb]:
    """Qᵀ D Q and a bound on ‖D‖_F, for the slope D of the matrix."""
    basis = decomposition.decompose(work, matrix).basis
    embedded = Value(slope.re, None if matrix.im is None else slope.imag).embedded()
    work.spend(4 * len(embedded) ** 3, native=True)
    work.spend(8 * embedded.size, slope.height)
    d = arb_mat(to_matrix(embedded))
    size = sum((x.abs_upper() ** 2 for x in d.entries()), arb(0)).abs_upper().sqrt()
    return basis.transpose() * d * basis, size


def _of_eigenvalues(work: Work, matrix: Value) -> Map:
    """No slope exceeds ‖D‖, by Weyl's inequality. That of a simple eigenvalue is vᵀ D v.

    The sine of the angle from Q's column to the eigenspace is at most error / gap, and twice that
    times ‖D‖ bounds the change in vᵀ D v. The embedding of a complex matrix has each λ twice.
    """
    values, _, error = decomposition.decompose(work, matrix)
    step = len(values) // len(matrix.re)

    def slope(k: int, turned: arb_mat, size: arb) -> Real:
        others = [values[j] for j in (k - step, k + step) if 0 <= j < len(values)]
        gap = min((arb(values[k] - x).abs_lower() for x in others), default=arb(1))
        return (
            turned[k, k] + plus_or_minus(2 * error / gap * size) if gap > 0 else plus_or_minus(size)
        )

    def slopes(d: Value) -> Value:
        turned, size = _in_basis(work, matrix, d)
        return Value([slope(k, turned, size) for k in range(0, len(values), step)][::-1])

    return slopes


def _of_function(work: Work, matrix: Value, t: arb | None) -> Map:
    """Of Aᵗ, or without t of log A. At B it is Daleckii and Krein's Q (f[λ, λ] ∘ Qᵀ D Q) Qᵀ.

    From B to A that changes by at most max |f''| ‖A − B‖_F ‖D‖_F, over the eigenvalues' range.
    """
    found, basis, error = decomposition.decompose(work, matrix)
    if not all(x > ZERO for x in found):
        raise Imprecise("the matrix may be singular")
    work.spend((8 * len(found) + 6 * FUNCTION_COST) * len(found))
    values, (c, s) = list(map(arb, found)), (ONE, -ONE) if t is None else (t, t - 1)
    points = [(x, x.log() if t is None else x**t, c * x**s) for x in values]  # f' is c x^s
    bend = arb.max(*(abs(c * s * x ** (s - 1)) for x in (values[0], values[-1])))

    def chord(a: tuple[arb, ...], b: tuple[arb, ...]) -> arb:
        hull = between(a[2], b[2])  # f' is monotone
        return ((a[1] - b[1]) / (a[0] - b[0])).intersection(hull) if a[0] != b[0] else hull

    chords = np.array([[chord(a, b) for b in points] for a in points], dtype=object)

    def slope(d: Value) -> Value:
        turned, size = _in_basis(work, matrix, d)
        image = basis * to_matrix(to_array(turned) * chords) * basis.transpose()
        return matrix.unembed(to_array(image) + plus_or_minus(bend * error * size))

    return slope
