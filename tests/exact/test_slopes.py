"""The slopes that the checker encloses on a box, against mpmath's at points of that box."""

from fractions import Fraction
from itertools import accumulate, permutations
from operator import mul

import mpmath as mp
import numpy as np
import pytest
from flint import arb, fmpq

from proofs_check.exact import Exact, precision
from proofs_check.exact.boxes import RootBox, evaluate_on
from proofs_check.exact.slopes import Slopes
from proofs_check.exact.values import Value
from proofs_check.exact.work import Imprecise, Work
from proofs_check.language import Statement

VARIABLES = {"x": "positive(3)", "M": "matrix(3, 3, complex=True)"}
VARIABLES |= {"A": "pd(3)", "R": "pd(2, complex=True)"}
THREE = range(3)


def function_of(matrix, f):
    values, vectors = mp.eigh(matrix)
    return vectors * mp.diag([f(v) for v in values]) * vectors.H


def spectrum(matrix):
    return sorted(mp.eigh(matrix, eigvals_only=True), reverse=True)


def trace(matrix):
    return sum(matrix[k, k] for k in range(matrix.rows))


def hill(Z, x, q):
    p = x / sum(x)
    return sum(p[i] * (Z * p)[i] ** (q - 1) for i in THREE) ** (1 / mp.mpf(1 - q))


def vendi(A, x):
    roots = mp.diag([mp.sqrt(x[k] / sum(x) / A[k, k]) for k in THREE])
    return mp.exp(-sum(v * mp.log(v) for v in spectrum(roots * A * roots)))


CASES = {
    "x[0] * x[1] / (x[2] - 9) - x[0]": lambda x, **_: x[0] * x[1] / (x[2] - 9) - x[0],
    "x[0] ** x[1] + (x[2] - 9) ** -3": lambda x, **_: x[0] ** x[1] + (x[2] - 9) ** -3,
    "exp(x[0]) * log(x[1]) * tan(x[2])": lambda x, **_: mp.exp(x[0]) * mp.log(x[1]) * mp.tan(x[2]),
    "entropy(x) + norm(x - 9, 3)": lambda x, **_: (
        -sum(t * mp.log(t) for t in x) + mp.norm(x - 9, 3)
    ),
    "prod(x) + cumprod(x) @ cumsum(x)": lambda x, **_: (
        mp.fprod(x) + mp.fdot(accumulate(x, mul), accumulate(x))
    ),
    "sum(prod(A, axis=0) * cumprod(A, axis=0)[1])": lambda A, **_: sum(
        mp.fprod(A[:, j]) * A[0, j] * A[1, j] for j in THREE
    ),
    "max(x) - 2 * min(A) + 3 * sort(x)[1] + sort(A, axis=0)[0, 1]": lambda x, A, **_: (
        max(x) - 2 * min(A) + 3 * sorted(x)[1] + min(A[:, 1])
    ),
    "abs(M[0, 1]) + imag(sin(M[1, 1]) * exp(M[2, 0]) / conj(M[0, 0]) ** 3)": lambda M, **_: (
        abs(M[0, 1]) + mp.im(mp.sin(M[1, 1]) * mp.exp(M[2, 0]) / mp.conj(M[0, 0]) ** 3)
    ),
    "(M.H @ A @ inv(M))[0, 1]": lambda M, A, **_: (M.H * A * M**-1)[0, 1],
    "gamma(M[0, 1]) * gamma(x[0]) + convolve(x, x)[1]": lambda M, x, **_: (
        mp.gamma(M[0, 1]) * mp.gamma(x[0]) + 2 * x[0] * x[1]
    ),
    "det(M) + det(A)": lambda M, A, **_: mp.det(M) + mp.det(A),
    "per(M)": lambda M, **_: sum(mp.fprod(M[k, s[k]] for k in THREE) for s in permutations(THREE)),
    "expm(M)[0, 2]": lambda M, **_: mp.expm(M)[0, 2],
    "eig(A)[1] + 3 * eig(R)[0]": lambda A, R, **_: spectrum(A)[1] + 3 * spectrum(R)[0],
    "von_neumann(R)": lambda R, **_: -sum(v * mp.log(v) for v in spectrum(R)),
    "singular_values(M[:, :2])[1] + schatten(M, 1)": lambda M, **_: (
        mp.svd(M[:, :2], compute_uv=False)[1] + sum(mp.svd(M, compute_uv=False))
    ),
    "logm(A)[0, 1] + imag(sqrtm(R)[0, 1])": lambda A, R, **_: (
        function_of(A, mp.log)[0, 1] + mp.im(function_of(R, mp.sqrt)[0, 1])
    ),
    "powm(A, -x[0])[1, 2]": lambda A, x, **_: function_of(A, lambda v: v ** -x[0])[1, 2],
    "relative_entropy(A[:2, :2], R)": lambda A, R, **_: trace(
        A[:2, :2] * (function_of(A[:2, :2], mp.log) - function_of(R, mp.log))
    ),
    "lcr(exp(-abs(x[:, None] - x) * (1 - eye(3))), 3, x)": lambda x, **_: hill(
        mp.matrix([[mp.exp(-abs(a - b)) for a in x] for b in x]), x, 3
    ),
    "sum(cos(k * x[0]) * eig(R + k * eye(2))[0] for k in range(2))": lambda x, R, **_: sum(
        mp.cos(k * x[0]) * (spectrum(R)[0] + k) for k in range(2)
    ),
    "vendi(A / sqrt(outer(diag(A), diag(A))) * (1 - eye(3)) + eye(3), 1, x)": (
        lambda A, x, **_: vendi(A, x)
    ),
}


def sample(rng, shift):
    def whole(*shape):
        return rng.integers(-9, 10, shape) + 1j * rng.integers(-9, 10, shape)

    A, R = whole(3, 3).real, whole(2, 2)
    A, R = (m + m.conj().T + shift * np.eye(len(m)) for m in (A, R))
    return {"x": rng.permutation(9)[:3] + 1.0, "M": whole(3, 3), "A": A, "R": R}


def as_values(arrays):
    eighths = np.frompyfunc(lambda x: Fraction(int(x), 8), 1, 1)
    return {n: Value.of(Exact(eighths(a.real), eighths(a.imag))) for n, a in arrays.items()}


def slope_on(expression, variables, centre, direction, radius):
    statement = Statement({"claim": f"real({expression}) <= 0", "variables": variables})
    program = statement.program(statement.cells[0])
    box = RootBox(as_values(centre), [as_values(direction)], radius)
    with precision(256):
        evaluation = evaluate_on(Work(256), program, box)
        assert not evaluation.unproved
        side = program.claim.smaller
        return arb(Slopes(evaluation, [side]).along(box.directions[0])[side].re.item())


@pytest.mark.parametrize("expression", CASES)
@pytest.mark.parametrize("radius", [fmpq(1, 10**4), fmpq(1, 10**15)])
def test_slopes_hold_those_of_mpmath(expression, radius):
    rng = np.random.default_rng(len(expression) + radius.height_bits())
    centre, direction = sample(rng, 60), sample(rng, 0)
    slope = slope_on(expression, VARIABLES, centre, direction, radius)

    def along(t):
        at = {
            n: (mp.matrix(centre[n].tolist()) + t * mp.matrix(direction[n].tolist())) / 8
            for n in centre
        }
        return mp.re(CASES[expression](**at))

    with mp.workdps(70), precision(256):
        for t in (mp.mpf(share) / int(radius.q) for share in (-0.999, 0.999)):
            step = mp.mpf(10) ** -25
            quotient = (along(t + step) - along(t - step)) / (2 * step)
            assert slope.overlaps(arb(str(quotient), "1e-40"))
        assert slope.rad() < 10**5 * radius * (1 + abs(slope.mid()))


@pytest.mark.parametrize(
    ("expression", "slopes"),
    [
        ("abs(A[0, 0] - 1)", (-1, 1)),
        ("max(A[0, 0], A[1, 1])", (-2, 1)),
        ("eig(A)[0]", (-2, 1)),
        ("sort(diag(A))[0]", (-2, 1)),
    ],
)
def test_a_kink_has_the_slopes_of_both_sides(expression, slopes):
    centre, direction = {"A": 8 * np.eye(2)}, {"A": np.diag([8, -16])}
    slope = slope_on(expression, {"A": "pd(2)"}, centre, direction, fmpq(1, 1000))
    assert all(slope.contains(each) for each in slopes)


@pytest.mark.parametrize("expression", ["sqrt(abs(x))", "entropy(x * x)", "floor(x)", "sign(x)"])
def test_a_jump_or_an_infinite_slope_is_not_enclosed(expression):
    centre, direction = {"x": np.array(0)}, {"x": np.array(8)}
    with pytest.raises(Imprecise, match="no slope"):
        slope_on(expression, {"x": "real()"}, centre, direction, fmpq(1, 1000))
