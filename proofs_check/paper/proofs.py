"""The proofs of the paper's theorems and of its first two conjectures, as data."""

from proofs_check.paper.checker import Cases, Cite, Proof, Step
from proofs_check.paper.lemmas import LEMMAS
from proofs_check.paper.orders import REAL_ORDERS

_SCORES = ("symmetric", "psd", "nonnegative", "unit_diagonal")  # these give both scores a value
_SIMILARITY = (*_SCORES, "at_most_one")

_VENDI_ABOVE_LCR = "vendi(q) >= lcr(q)"
_MEANS = "eigen_mean(q) <= row_mean(q)"
# Conjecture 2 with both sides divided by q - 1, which makes its two directions one.
_TRACE_POWER = "Sum(k, lam[k] * power(q - 1, lam[k])) <= Sum(i, power(q - 1, r[i]))"


def _from_means(name: str, by: Cite) -> tuple[Step, Step]:
    return (
        Step("means", _MEANS, by),
        Step(name, _VENDI_ABOVE_LCR, "(opposite + vendi_positive * lcr_positive * means) / n"),
    )


def _from_traces(name: str, slack: str) -> tuple[Step, Step]:
    """The steps from `slack`, a formula for the slack of Conjecture 2, to the scores."""
    powers = f"row_mean_defined - eigen_mean_defined + {slack} / n"
    means = ("eigen_mean(q)", "row_mean(q)")
    premises = ("eigen_mean_positive", "row_mean_positive", powers)
    return _from_means(name, Cite("strictly_increasing", means, premises))


_THEOREM_1 = (
    Proof(
        "Theorem 1 at q = 2",
        _SIMILARITY,
        (
            Step(
                "entries",
                "Sum(i, j, Z[i, j] ** 2) <= Sum(i, r[i])",
                "Sum(i, j, nonnegative(i, j) * at_most_one(i, j))",
            ),
            Step(
                "trace",
                "Sum(i, j, Z[i, j] ** 2) == Sum(k, lam[k] ** 2)",
                "Sum(i, row_squares(i)) + Sum(k, lam[k] ** 2 * orthonormal(k, k))",
            ),
            *_from_traces("theorem_1_q2", "(entries + trace)"),
        ),
        "[2, 2]",
    ),
    Proof(
        "Theorem 1 at q = 3",
        _SIMILARITY,
        (
            Step(
                "entries",
                "Sum(i, j, k, Z[i, k] * Z[k, j] * Z[i, j]) <= Sum(i, r[i] ** 2)",
                "Sum(i, j, k, nonnegative(i, k) * nonnegative(k, j) * at_most_one(i, j))"
                " + Sum(i, k, symmetric(k, i) * r[k])",
            ),
            Step(
                "square(i, j)",
                "Sum(k, Z[i, k] * Z[k, j]) == Sum(l, lam[l] ** 2 * u[i, l] * u[j, l])",
                "Sum(k, Z[i, k] * expansion(k, j)) + Sum(l, lam[l] * u[j, l] * eigenvector(i, l))",
            ),
            Step(
                "trace",
                "Sum(i, j, k, Z[i, k] * Z[k, j] * Z[i, j]) == Sum(l, lam[l] ** 3)",
                "Sum(i, j, Z[i, j] * square(i, j))"
                " + Sum(i, l, lam[l] ** 2 * u[i, l] * eigenvector(i, l))"
                " + Sum(l, lam[l] ** 3 * orthonormal(l, l))",
            ),
            *_from_traces("theorem_1_q3", "(entries + trace) / 2"),
        ),
        "[3, 3]",
    ),
    Proof(
        "Theorem 1 at q = inf",
        _SCORES,
        _from_means(
            "theorem_1_qinf",
            Cite(
                "largest_eigenvalue",
                ("row_mean(q)",),
                (
                    "eigenvalue_bound(m) + Sum(i, u[i, m] ** 2 * largest_row(i))"
                    " - row_mean(q) * orthonormal(m, m)",
                ),
            ),
        ),
        "[inf, inf]",
    ),
)

_C = "n * inverse(T)"  # scales the row sums to the trace of Z
_C_POSITIVE = "n * scale_positive"

_THEOREM_2 = (
    Proof(
        "Theorem 2, the relative-entropy bound",
        _SCORES,
        (
            Step("total", "T > 0", "Sum(i, row_positive(i))"),
            Step("scale", "T * inverse(T) == 1", Cite("inverse_defined", ("T",), ("total",))),
            Step("scale_positive", "inverse(T) > 0", Cite("inverse_positive", ("T",), ("total",))),
            Step(
                "divergence",
                f"Sum(k, lam[k] * log(lam[k])) - Sum(i, Z[i, i] * log(r[i] * {_C}))"
                f" >= Sum(i, Z[i, i] - r[i] * {_C})",
                Cite("klein", (f"r[m] * {_C}",), (f"row_positive(m) * {_C_POSITIVE}",)),
            ),
            Step(
                "row_log(i)",
                f"log(r[i] * {_C}) == log(r[i]) + log({_C})",
                Cite("log_of_product", ("r[i]", _C), ("row_positive(i)", _C_POSITIVE)),
            ),
            Step(
                "mean_log",
                f"log(row_mean(q) * {_C}) == log(row_mean(q)) + log({_C})",
                Cite("log_of_product", ("row_mean(q)", _C), ("row_mean_positive", _C_POSITIVE)),
            ),
            Step(
                "means",
                f"row_mean(q) * {_C} <= eigen_mean(q)",
                Cite(
                    "strictly_increasing",
                    (f"row_mean(q) * {_C}", "eigen_mean(q)"),
                    (
                        f"row_mean_positive * {_C_POSITIVE}",
                        "eigen_mean_positive",
                        "divergence / n + eigen_mean_defined - row_mean_defined - mean_log - scale"
                        f" + Sum(i, row_log(i) + unit_diagonal(i) * (log(r[i] * {_C}) + 1)) / n",
                    ),
                ),
            ),
            Step(
                "theorem_2",
                "vendi(q) <= T / n * lcr(q)",
                "(vendi_positive * lcr_positive * total * means - lcr(q) * T * vendi_defined)"
                " / n / n + vendi(q) * (T * inverse(T) * lcr_defined / n + scale)",
            ),
        ),
        "[1, 1]",
    ),
    Proof(
        "The Vendi score at q = 1 is at most n",
        ("symmetric", "psd", "unit_diagonal"),
        (
            Step(
                "divergence",
                "Sum(k, lam[k] * log(lam[k])) - Sum(i, Z[i, i] * log(1)) >= Sum(i, Z[i, i] - 1)",
                Cite("klein", ("1",), ("1",)),
            ),
            Step(
                "mean",
                "1 <= eigen_mean(q)",
                Cite(
                    "strictly_increasing",
                    ("1", "eigen_mean(q)"),
                    (
                        "1",
                        "eigen_mean_positive",
                        "eigen_mean_defined"
                        " + (divergence + Sum(i, unit_diagonal(i) * (log(1) + 1))) / n",
                    ),
                ),
            ),
            Step("vendi_at_most_n", "vendi(q) <= n", "vendi_positive * mean - vendi_defined"),
        ),
        "[1, 1]",
    ),
    Proof(
        "Theorem 2's bound is never below n",
        ("nonnegative", "unit_diagonal"),
        (
            Step(
                "logs",
                "Sum(i, log(r[i])) / n <= log(T / n)",
                Cite("am_gm", ("r[m]",), ("row_positive(m)",)),
            ),
            Step(
                "mean",
                "row_mean(q) <= T / n",
                Cite(
                    "strictly_increasing",
                    ("row_mean(q)", "T / n"),
                    ("row_mean_positive", "Sum(i, row_positive(i)) / n", "logs - row_mean_defined"),
                ),
            ),
            Step("theorem_2_is_weak", "n <= T / n * lcr(q)", "lcr_positive * mean + lcr_defined"),
        ),
        "[1, 1]",
    ),
)

_ROW_MEAN = "Sum(k, lam[k] ** 2 * u[i, k] ** 2)"  # of the eigenvalues, under row i's weights
_EIGEN_MEAN = "Sum(i, u[i, k] ** 2 * r[i])"  # of the row sums, under eigenvector k's weights

_CONJECTURE_2 = (
    Proof(
        "Conjecture 2 for q <= 2",
        _SIMILARITY,
        (
            Step(
                "concave(i)",
                "Sum(k, lam[k] * u[i, k] ** 2 * power(q - 1, lam[k]))"
                f" <= power(q - 1, {_ROW_MEAN})",
                Cite(
                    "jensen_concave",
                    ("lam[m]", "lam[m] * u[i, m] ** 2", "u[i, m] ** 2"),
                    ("0", "psd(m)", "psd(m) * u[i, m] ** 2", "row_weights(i)"),
                ),
            ),
            Step(
                "positive(i)",
                f"{_ROW_MEAN} > 0",
                "1 + unit_diagonal(i) * (Z[i, i] + 1) - row_squares(i)"
                " + Sum(j, off_diagonal(i, j) * Z[i, j] ** 2)",
            ),
            Step(
                "raised(i)",
                f"power(q - 1, {_ROW_MEAN}) <= power(q - 1, r[i])",
                Cite("increasing", (_ROW_MEAN, "r[i]"), ("positive(i)", "row_bound(i)")),
            ),
            Step(
                "conjecture_2_low",
                _TRACE_POWER,
                "Sum(i, concave(i) + raised(i))"
                " + Sum(k, lam[k] * power(q - 1, lam[k]) * orthonormal(k, k))",
            ),
        ),
        "(-inf, 2]",
    ),
    Proof(
        "Conjecture 2 for q >= 2",
        _SCORES,
        (
            Step(
                "raised(k)",
                f"power(q - 1, lam[k]) <= power(q - 1, {_EIGEN_MEAN})",
                Cite(
                    "increasing_from_zero",
                    ("lam[k]", _EIGEN_MEAN),
                    ("psd(k)", "eigenvalue_bound(k)"),
                ),
            ),
            Step(
                "convex(k)",
                f"power(q - 1, {_EIGEN_MEAN}) <= Sum(i, u[i, k] ** 2 * power(q - 1, r[i]))",
                Cite(
                    "jensen_convex",
                    ("r[m]", "u[m, k] ** 2"),
                    ("Sum(j, nonnegative(m, j))", "u[m, k] ** 2", "orthonormal(k, k)"),
                ),
            ),
            Step(
                "conjecture_2_high",
                _TRACE_POWER,
                "Sum(k, psd(k) * (raised(k) + convex(k)))"
                " - Sum(i, power(q - 1, r[i]) * row_weights(i))",
            ),
        ),
        "[2, inf)",
    ),
    Proof(
        "Conjecture 2",
        _SIMILARITY,
        (Step("conjecture_2", _TRACE_POWER, Cases(("conjecture_2_low", "conjecture_2_high"))),),
        REAL_ORDERS,
    ),
)

_CONJECTURE_1 = (
    Proof(
        "Conjecture 1 for real q",
        _SIMILARITY,
        _from_traces("conjecture_1_real", "conjecture_2"),
        REAL_ORDERS,
    ),
    Proof(
        "Conjecture 1 at q = -inf",
        _SIMILARITY,
        _from_means(
            "conjecture_1_lowest",
            Cite(
                "least_row",
                ("eigen_mean(q)",),
                (
                    "row_bound(m) + Sum(k, u[m, k] ** 2 * least_eigenvalue(k))"
                    " + eigen_mean(q) * row_weights(m)",
                ),
            ),
        ),
        "[-inf, -inf]",
    ),
    Proof(
        "Conjecture 1: the Vendi score bounds LCR diversity",
        _SIMILARITY,
        (
            Step(
                "conjecture_1",
                _VENDI_ABOVE_LCR,
                Cases(("conjecture_1_lowest", "conjecture_1_real", "theorem_1_qinf")),
            ),
        ),
        "[-inf, inf]",
    ),
)

PROOFS = LEMMAS + _THEOREM_1 + _THEOREM_2 + _CONJECTURE_2 + _CONJECTURE_1
