"""The words on a verdict's line, against SciPy's matrix functions."""

import numpy as np
import pytest
import scipy.linalg as sl

from conjsearch.advice.cells import entrywise_note
from conjsearch.advice.matrix_reading import on_certificate
from conjsearch.conjecture import Conjecture
from proofs_check.certificate import from_document

A, B = np.array([[2, 1], [1, 1]]), np.array([[1, -2], [-2, 5]])


def reading_note(document):
    return on_certificate(from_document(document))


def document(claim, **define):
    conjecture = {"claim": claim, "variables": {"A,B": "psd(2)"}, "define": define}
    witness = {"A": A.tolist(), "B": B.tolist()}
    return {"format": 1, "conjecture": conjecture, "parameters": {}, "witness": witness}


@pytest.mark.parametrize(
    ("text", "matrix"),
    [
        ("exp(A)", sl.expm(A)),
        ("log(A)", sl.logm(A)),
        ("log2(A)", sl.logm(A) / np.log(2)),
        ("sqrt(A)", sl.sqrtm(A)),
        ("abs(A - B)", sl.polar(A - B)[1]),
        ("sin(A)", sl.sinm(A)),
        ("cos(A)", sl.cosm(A)),
        ("tan(A)", sl.tanm(A)),
        ("sinh(A)", sl.sinhm(A)),
        ("cosh(A)", sl.coshm(A)),
        ("tanh(A)", sl.tanhm(A)),
        ("real(A @ B)", (A @ B + B @ A) / 2),
        ("A * B", A @ B),
        ("A / B", A @ sl.inv(B)),
        ("3 / B", 3 * sl.inv(B)),
        ("B ** 3", B @ B @ B),
        ("2 ** A", sl.expm(np.log(2) * A)),
        ("1 - A", np.eye(2) - A),
        ("[[0, 1], [1, 0]] * A", A[::-1]),
        ("prod([A, B, A])", A @ B @ A),
    ],
)
def test_the_matrix_reading_is_checked_at_the_witness(text, matrix):
    for offset, words in ((-1e-6, "also refutes the matrix"), (1e-6, "does not refute the matrix")):
        note = reading_note(document(f"({text})[0, 1] <= {matrix[0, 1].real + offset:.12f}"))
        assert note.startswith(f"with `{text}` read entrywise; the witness {words}")


def test_a_definition_is_read_by_its_arguments_and_hides_no_built_in():
    note = reading_note(document("f(2) <= exp(f(A))[0, 1]", **{"f(X)": "X * X", "expm": "0"}))
    assert "does not refute the matrix reading (with `@`, `expm`)" in note


@pytest.mark.parametrize(
    ("side", "value"),
    [
        ("A[0].T * B[1]", A[0] @ B[1]),
        ("A[0] * B[1].T", np.outer(A[0], B[1]).sum()),
        ("A[0].T * B * A[1]", A[0] @ B @ A[1]),
    ],
)
def test_a_product_of_rows_and_columns(side, value):
    assert "also refutes" in reading_note(document(f"sum({side}) < {value}"))
    assert "which holds there" in reading_note(document(f"sum({side}) <= {value}"))


def test_a_matrix_reading_may_not_exist_or_apply():
    assert reading_note(document("sum(A + B[0]) <= 0")).endswith("there is no matrix reading")
    assert reading_note(document("sum(sqrt(A[::-1])) <= 0")).endswith("does not apply there")


def test_nothing_is_said_without_an_entrywise_reading():
    assert reading_note(document("tr(expm(A) @ B) <= exp(tr(2 * A))")) == ""


def test_any_verdict_can_name_the_reading():
    statement = Conjecture("tr(A * A) >= 0", {"A": "psd(n)"}, {"n": [2, 3]}).statement
    assert entrywise_note(statement) == "with `A * A` read entrywise"
