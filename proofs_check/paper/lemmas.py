"""Facts about the rows and the spectrum of Z, on which several of the theorems rest."""

from proofs_check.paper.checker import Proof, Step

LEMMAS = (
    Proof(
        "Row sums are positive",
        ("nonnegative", "unit_diagonal"),
        (
            Step(
                "row_positive(i)",
                "r[i] > 0",
                "1 + unit_diagonal(i) + Sum(j, off_diagonal(i, j) * nonnegative(i, j))",
            ),
        ),
    ),
    Proof(
        "The columns of u are eigenvectors",
        ("symmetric",),
        (
            Step(
                "eigenvector(i, k)",
                "Sum(j, Z[i, j] * u[j, k]) == lam[k] * u[i, k]",
                "Sum(j, expansion(i, j) * u[j, k]) + Sum(l, lam[l] * u[i, l] * orthonormal(l, k))",
            ),
        ),
    ),
    Proof(
        "Each row weights the eigenvalues",
        ("symmetric", "unit_diagonal"),
        (
            Step(
                "row_weights(i)",
                "Sum(k, lam[k] * u[i, k] ** 2) == 1",
                "unit_diagonal(i) - expansion(i, i)",
            ),
        ),
    ),
    Proof(
        "A row's mean eigenvalue is its sum of squares",
        ("symmetric",),
        (
            Step(
                "row_squares(i)",
                "Sum(j, Z[i, j] ** 2) == Sum(k, lam[k] ** 2 * u[i, k] ** 2)",
                "Sum(j, Z[i, j] * expansion(i, j)) + Sum(k, lam[k] * u[i, k] * eigenvector(i, k))",
            ),
        ),
    ),
    Proof(
        "A row's mean eigenvalue is at most its sum",
        ("symmetric", "nonnegative", "at_most_one"),
        (
            Step(
                "row_bound(i)",
                "Sum(k, lam[k] ** 2 * u[i, k] ** 2) <= r[i]",
                "row_squares(i) + Sum(j, nonnegative(i, j) * at_most_one(i, j))",
            ),
        ),
    ),
    Proof(
        "An eigenvalue is at most a mean of the row sums",
        ("symmetric", "nonnegative"),
        (
            Step(
                "laplacian(k)",
                "Sum(i, j, u[i, k] * Z[i, j] * u[j, k]) <= Sum(i, u[i, k] ** 2 * r[i])",
                "Sum(i, j, nonnegative(i, j) * (u[i, k] - u[j, k]) ** 2) / 2"
                " + Sum(i, j, symmetric(i, j) * u[i, k] ** 2) / 2",
            ),
            Step(
                "eigenvalue_bound(k)",
                "lam[k] <= Sum(i, u[i, k] ** 2 * r[i])",
                "laplacian(k) + Sum(i, u[i, k] * eigenvector(i, k)) + lam[k] * orthonormal(k, k)",
            ),
        ),
    ),
    Proof(
        "The scores are in the opposite order to their means",
        ("symmetric", "psd", "nonnegative", "unit_diagonal"),
        (
            Step(
                "opposite",
                "n * (vendi(q) - lcr(q)) == vendi(q) * lcr(q) * (row_mean(q) - eigen_mean(q))",
                "lcr(q) * vendi_defined - vendi(q) * lcr_defined",
            ),
        ),
    ),
)
