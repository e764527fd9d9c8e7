"""All that a proof may use unproved: hypotheses, classical results, and what the symbols mean."""

import operator
from collections.abc import Set
from typing import NamedTuple

from proofs_check.paper.orders import EVERY_ORDER, REAL_ORDERS


class Basis(NamedTuple):
    """What a fact rests on."""

    hypotheses: Set[str] = frozenset()
    classical: Set[str] = frozenset()
    elementary: Set[str] = frozenset()

    def joined(self, other: "Basis") -> "Basis":
        return Basis(*map(operator.or_, self, other))


class Fact(NamedTuple):
    """`claim` holds at all values of the indices in `head`, for every q in `orders`.

    With `premises`, it is a rule: it holds for any formulas in place of `placeholders` that meet
    the premises, each of them at every value of the index m.
    """

    head: str
    claim: str
    basis: Basis = Basis()
    orders: str = EVERY_ORDER
    placeholders: tuple[str, ...] = ()
    premises: tuple[str, ...] = ()


_SPECTRAL = Basis({"symmetric"}, classical={"spectral theorem"})
_PSD = _SPECTRAL.joined(Basis({"psd"}))
_JENSEN = Basis(classical={"power mean inequality (Jensen)"})
# Under these hypotheses the weights of each mean sum to 1, and its values are positive.
_VENDI = _PSD.joined(Basis({"unit_diagonal"}, elementary={"definition of the Vendi score"}))
_LCR = Basis({"nonnegative", "unit_diagonal"}, elementary={"definition of LCR diversity"})
_INCREASING = Basis(elementary={"x ** t / t and log x increase with x"})
_RECIPROCAL = Basis(elementary={"definition of 1 / x"})

HYPOTHESES = (
    Fact("symmetric(i, j)", "Z[i, j] == Z[j, i]", Basis({"symmetric"})),
    Fact("nonnegative(i, j)", "Z[i, j] >= 0", Basis({"nonnegative"})),
    Fact("at_most_one(i, j)", "Z[i, j] <= 1", Basis({"at_most_one"})),
    Fact("unit_diagonal(i)", "Z[i, i] == 1", Basis({"unit_diagonal"})),
    Fact("psd(k)", "lam[k] >= 0", _PSD),
)

CLASSICAL = (
    Fact("expansion(i, j)", "Z[i, j] == Sum(k, lam[k] * u[i, k] * u[j, k])", _SPECTRAL),
    Fact("orthonormal(k, l)", "Sum(i, u[i, k] * u[i, l]) == delta[k, l]", _SPECTRAL),
    # The first premise keeps all weight off x = 0, where a negative power has no value.
    Fact(
        "jensen_concave",
        "Sum(m, w[m] * power(q - 1, x[m])) <= power(q - 1, Sum(m, w[m] * x[m]))",
        _JENSEN,
        "(-inf, 2]",
        ("x(m)", "w(m)", "ratio(m)"),
        ("w[m] == x[m] * ratio[m]", "x[m] >= 0", "w[m] >= 0", "Sum(m, w[m]) == 1"),
    ),
    Fact(
        "jensen_convex",
        "Sum(m, w[m] * power(q - 1, x[m])) >= power(q - 1, Sum(m, w[m] * x[m]))",
        _JENSEN,
        "[2, inf)",
        ("x(m)", "w(m)"),
        ("x[m] >= 0", "w[m] >= 0", "Sum(m, w[m]) == 1"),
    ),
    Fact(
        "am_gm",
        "Sum(m, log(x[m])) / n <= log(Sum(m, x[m]) / n)",
        Basis(classical={"power mean inequality (AM-GM)"}),
        placeholders=("x(m)",),
        premises=("x[m] > 0",),
    ),
    # tr Z (log Z - log W) >= tr (Z - W), for W = diag(w).
    Fact(
        "klein",
        "Sum(k, lam[k] * log(lam[k])) - Sum(m, Z[m, m] * log(w[m])) >= Sum(m, Z[m, m] - w[m])",
        _PSD.joined(Basis(classical={"Klein's inequality"})),
        placeholders=("w(m)",),
        premises=("w[m] > 0",),
    ),
)

DEFINITIONS = (
    Fact("vendi_defined", "vendi(q) * eigen_mean(q) == n", _VENDI),
    Fact("vendi_positive", "vendi(q) > 0", _VENDI),
    Fact("eigen_mean_positive", "eigen_mean(q) > 0", _VENDI),
    Fact(
        "eigen_mean_defined",
        "power(q - 1, eigen_mean(q)) == Sum(k, lam[k] * power(q - 1, lam[k])) / n",
        _VENDI,
        REAL_ORDERS,
    ),
    Fact("lcr_defined", "lcr(q) * row_mean(q) == n", _LCR),
    Fact("lcr_positive", "lcr(q) > 0", _LCR),
    Fact("row_mean_positive", "row_mean(q) > 0", _LCR),
    Fact(
        "row_mean_defined",
        "power(q - 1, row_mean(q)) == Sum(i, power(q - 1, r[i])) / n",
        _LCR,
        REAL_ORDERS,
    ),
    # At q = inf a mean is the largest value that has weight, and at -inf the smallest.
    Fact(
        "largest_eigenvalue", "eigen_mean(q) <= c", _VENDI, "[inf, inf]", ("c",), ("lam[m] <= c",)
    ),
    Fact("largest_row(i)", "r[i] <= row_mean(q)", _LCR, "[inf, inf]"),
    Fact("least_eigenvalue(k)", "lam[k] * (lam[k] - eigen_mean(q)) >= 0", _VENDI, "[-inf, -inf]"),
    Fact("least_row", "c <= row_mean(q)", _LCR, "[-inf, -inf]", ("c",), ("c <= r[m]",)),
)

_ORDERED = "power(q - 1, a) <= power(q - 1, b)"

ARITHMETIC = (
    Fact("off_diagonal(i, j)", "delta[i, j] <= 1", Basis(elementary={"definition of delta"})),
    Fact("increasing", _ORDERED, _INCREASING, REAL_ORDERS, ("a", "b"), ("a > 0", "a <= b")),
    Fact(
        "increasing_from_zero", _ORDERED, _INCREASING, "[2, inf)", ("a", "b"), ("a >= 0", "a <= b")
    ),
    Fact(
        "strictly_increasing",
        "a <= b",
        _INCREASING,
        REAL_ORDERS,
        ("a", "b"),
        ("a > 0", "b > 0", _ORDERED),
    ),
    Fact(
        "log_of_product",
        "log(a * b) == log(a) + log(b)",
        Basis(elementary={"log(a b) = log a + log b"}),
        placeholders=("a", "b"),
        premises=("a > 0", "b > 0"),
    ),
    Fact("inverse_defined", "a * inverse(a) == 1", _RECIPROCAL, EVERY_ORDER, ("a",), ("a > 0",)),
    Fact("inverse_positive", "inverse(a) > 0", _RECIPROCAL, EVERY_ORDER, ("a",), ("a > 0",)),
)

AXIOMS = HYPOTHESES + CLASSICAL + DEFINITIONS + ARITHMETIC
