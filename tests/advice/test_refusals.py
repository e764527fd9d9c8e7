"""What a new hunt refuses, what it must go on taking, and that the advice keeps its word."""

import pytest

from conjsearch import catalogue
from conjsearch.advice.cells import describe, telling_cells
from conjsearch.advice.refusals import refuse_ambiguous
from conjsearch.conjecture import Conjecture, load
from proofs_check.errors import BadInput

VARIABLES = {
    "X,Y": "matrix(2, 2)",
    "A,B": "pd(3)",
    "H": "symmetric(3)",
    "U": "orthogonal(3, complex=True)",
    "R,S": "density(4, complex=True)",
    "x,y": "vector(3)",
    "z": "vector(3, complex=True)",
    "p,q": "simplex(3)",
    "s": "real()",
    "t": "box(0, 1)",
}
DEFINE = {"w": "[1, 2]", "mask": "array([True, False, True])", "scaled(k, v)": "k * v"}


def statement(claim, assume=None, **grid):
    return Conjecture(claim, VARIABLES, grid, assume=assume, define=DEFINE).statement


def refusal(claim, assume=None, **grid):
    read = statement(claim, assume, **grid)
    for cell in read.cells[:3]:
        read.program(cell)  # stored results still have their meaning
    with pytest.raises(BadInput) as caught:
        refuse_ambiguous(read)
    return str(caught.value)


@pytest.mark.parametrize(
    "selection",
    [
        "x[array([True, True, False])]",
        "x[mask]",
        "x[array([i < 1 for i in range(3)])]",
        "x[array([not i for i in range(3)])]",
        "x[[m for m in mask]]",
        "x[mask.T]",
        "A[:, mask]",
        "A[mask][:, mask]",
        "A[array([[True, False], [False, True]])]",
        "w[array([True, False])]",
        "ptrace(R, (2, 2), array([True, False]))",
    ],
)
def test_a_mask_is_not_read_as_positions(selection):
    assert "True and False cannot select" in refusal(f"sum(abs({selection})) <= 1")


def test_a_mask_inside_a_condition():
    claim = "(x if len(x[array([True, False])]) > 1 else -x) >= 0"
    with pytest.raises(BadInput, match="True and False cannot select"):
        refuse_ambiguous(Conjecture(claim, {"x": "vector(2)"}).statement)


@pytest.mark.parametrize(
    ("claim", "grid"),
    [
        ("sum(c * w) * s >= 3 * c * s", {"c": [0.5, -1]}),
        ("sum(w * c) * s >= 3 * c * s", {"c": [0.5, 2]}),
        ("max(c * w) >= s", {"c": 2}),
        ("max(2 * w) >= s", {}),
        ("max(0 * w + [1]) >= s", {}),
        ("norm(c * range(1, 4)) >= s", {"c": 3}),
        ("max(c * w + c * w) >= s", {"c": 2}),
        ("max(scaled(2 * c, w)) >= s", {"c": [0.25, 0.75, 1.5]}),
        ("prod(c * [t]) >= 0", {"c": [0.5, 2]}),
        ("sum(c * [t]) >= 0", {"c": -1}),
        ("max(2 * [x, y]) >= 0", {}),
        ("max(2 * c / 7919 * w) >= s", {"c": range(1, 10_001)}),
        ("(max(2 * w) if c == 4321 else 0) >= s", {"c": range(10_000)}),
        ("(max(2 * w) if c + d in (150, 151) else 0) >= s", {"c": range(99), "d": range(99)}),
    ],
)
def test_a_whole_number_times_a_list(claim, grid):
    assert "to multiply its items" in refusal(claim, **grid)


@pytest.mark.parametrize("claim", ["max(w + [3, 4]) >= s", "norm([s, t] + [t, s]) <= 1"])
def test_a_sum_of_lists_of_one_length(claim):
    assert "to add their items" in refusal(claim)


@pytest.mark.parametrize(
    ("side", "advice"),
    [
        ("max(abs(eig(X + Y)))", "`spectral_radius(M)`"),
        ("eig(A @ B)", "`sqrtm(B) @ A @ sqrtm(B)`"),
        ("eig(exp(-(X + X.T) ** 2) @ Y - Y @ exp(-(X + X.T) ** 2))", "`eig` needs a Hermitian"),
        ("eig(U)", "`eig` needs a Hermitian"),
        ("eig(sqrtm(H) @ A)", "`eig` needs a Hermitian"),
        ("eig(outer(z, z))", "`eig` needs a Hermitian"),
        ("tr(sqrtm(A @ B))", "`sqrtm` needs a Hermitian"),
        ("tr(logm(X))", "`logm` needs a Hermitian"),
        ("tr(powm(X, t))", "`powm` needs a Hermitian"),
        ("tr(gmean(X, Y))", "`gmean` needs a Hermitian"),
        ("von_neumann(R @ S)", "`von_neumann` needs a Hermitian"),
        ("fidelity(R @ S, R)", "`fidelity` needs a Hermitian"),
        ("von_neumann(R - S)", "has trace 0"),
        ("entropy(p - q)", "has sum 0"),
        ("max(z)", "`max` needs a real"),
        ("sort(z)", "`sort` needs a real"),
        ("log(z @ z)", "`log` needs a real"),
        ("z[0] ** 0.5", "this power needs a real"),
        ("vendi(A)", "diagonal is all ones"),
        ("fidelity(x / norm(x), x / norm(x))", "`fidelity(diag(x), diag(y))`"),
        ("fidelity(p, x)", "outer(x, conj(x))"),
        ("fidelity(z, z)", "outer(x, conj(x))"),
        ("fidelity([cos(s), sin(s)], [1, 0])", "outer(x, conj(x))"),
        ("relative_entropy(x / norm(x), p)", "`relative_entropy(diag(x), diag(y))`"),
        ("entropy(x / norm(x))", "`von_neumann(diag(x))`"),
    ],
)
@pytest.mark.parametrize("assume", [[], ["x[0] >= 0", "tr(X) > 0"], ["y[0] <= 1", "y[0] >= 1"]])
def test_an_argument_that_is_typically_wrong(side, advice, assume):
    assert advice in refusal(f"{side} <= 1", assume)


def test_an_assumption_that_typical_points_meet_does_not_excuse_a_thin_domain():
    assert "assume `M == M.H`" in refusal("tr(X^(1/2)) >= 0", ["X != 0", "X == X.H or s < 9"])


def test_the_cell_at_fault_is_named():
    assert refusal("eig(A + c * A @ B) >= 0", c=[0, 1]).endswith("where c=1")


@pytest.mark.parametrize("more", [[], ["x >= -1", "abs(x) >= 1/10"]])
def test_kets_on_a_sphere_are_refused(more):
    assert "pure states" in refusal("fidelity(x, x) <= 1", ["x @ x <= 1", "x @ x >= 1", *more])


@pytest.mark.parametrize(
    "claim",
    [
        "array([1, -1] * k) @ v >= 0",
        "eig(diag([1, -1] * k) @ diag(v)) >= 0",
        "array([v[i] for i in range(k)] + [-v[i] for i in range(k)]) * v >= 0",
    ],
)
def test_a_cell_of_size_one_casts_no_doubt_on_a_list(claim):
    read = Conjecture(claim, {"v": "vector(2 * k)"}, {"k": [1, 2, 3]}).statement
    assert refuse_ambiguous(read) is None


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("x @ mask <= sum(x[[i for i in range(3) if mask[i]]])", []),
        ("x[[1 if m else 0 for m in mask]] <= x[array([1, 0, 1])]", []),
        ("x[sum(i < 1 for i in range(n))] <= 1", []),
        ("sum(n * array(w)) >= sum([item for _ in range(n) for item in w])", []),
        ("max(w * 0.5) <= s", []),
        ("prod([t] * n) <= max([1] * n + [0] * (4 - n))", []),
        ("von_neumann(ptrace(R, [2] * n, 0)) >= 0", []),
        ("array([1, -1] * n) @ diag(R) <= 1", []),
        ("tr(matprod([A, B] * n)) >= 0", []),
        ("sum([s, t] + [t, s]) <= max([*w, *w]) + max(w + [3])", []),
        ("eig(U @ A @ inv(U)) >= 0", []),
        ("eig(expm(1j * H) @ A @ expm(-1j * H)) >= 0", []),
        ("eig(sqrt(p[:, None] + p)) >= 0", []),
        ("eig(X @ Y + Y.T @ X.T - X - X.T) >= 0", []),
        ("eig(A @ inv(A + B) @ B) >= 0", []),
        ("tr(sqrtm(A - B)) + tr(logm(H)) + log(s) + entropy(x) >= 0", []),
        ("log(det(R @ S @ R)) + max(diag(U @ A @ inv(U))) <= 0", []),
        ("vendi(A / sqrt(outer(diag(A), diag(A)))) >= 1", []),
        ("eig(X) >= 0", ["frobenius(X - X.H) <= 0"]),
        ("eig(X) >= 0", ["X == X.H"]),
        ("eig(X) >= 0", ["X == X.H and s > 0 or X == 0"]),
        ("eig(A @ B) >= 0", ["A @ B == B @ A"]),
        ("max(z) <= 1", ["imag(z) == 0"]),
        ("vendi(A) <= 2", ["diag(A) == 1"]),
        ("von_neumann(R - S) <= 0", ["R - S == 0"]),
        ("fidelity(x, p) <= 1", ["0 <= x <= 1 and sum(x) == 1"]),
        ("eig(X) >= 0", ["X[0, 1] <= X[1, 0]", "X[1, 0] <= X[0, 1]"]),
        ("eig(A @ B) >= 0", ["tr(A @ A @ B @ B) <= tr(A @ B @ A @ B)"]),
        ("max(z) <= 1", ["sum(abs(imag(z))) <= 0"]),
        ("vendi(A) <= 2", ["norm(diag(A) - 1) <= 0"]),
        ("fidelity(p, q) + relative_entropy([t, 1 - t], [1 - t, t]) <= 1", []),
        ("fidelity(diag(x), diag(y)) <= fidelity(outer(z, conj(z)), outer(z, conj(z)))", []),
        ("fidelity(x / sum(x), y) <= 1", ["x >= 0", "min(y) >= 0"]),
        ("fidelity(x, p) <= 1", ["x >= 0", "sum(x) <= 1", "sum(x) >= 1"]),
        ("relative_entropy([s, 1 - s], [t, 1 - t]) >= 0", ["s > 0", "s < 1"]),
        ("relative_entropy([t + s, 1 - t - s], [t, 1 - t]) >= 2 * s**2", []),
        ("fidelity(2 * p - q, p + x - mean(x)) <= 1", []),
        ("fidelity(x / norm(x), p) <= 1", ["x >= 1", "x <= 1.01"]),
        ("fidelity(x, y) <= 1", ["x >= 1/2", "y >= x", "norm(y) <= 1"]),
    ],
)
def test_a_statement_with_one_reading_is_taken(claim, assume):
    assert refuse_ambiguous(statement(claim, assume, n=2)) is None


@pytest.mark.parametrize("name", catalogue.names())
def test_bundled_statements_are_taken(name):
    assert refuse_ambiguous(load(name).statement) is None


def test_few_cells_of_a_large_grid_are_written_out():
    large = statement("sum(sqrtm(A - c * B)) >= sum([s] * d)", c=range(100), d=range(100))
    refuse_ambiguous(large)
    assert len(large._regions) == len(telling_cells(large)) < 60


def test_the_notes_of_later_cells_are_printed():
    text = describe(statement("(tr(exp(A)) if c == 777 else 0) >= 0", c=range(1000)))
    assert "Entrywise  exp(A)" in text
