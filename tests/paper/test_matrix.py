"""`prove` and `prove --matrix`, as a user runs them."""

import argparse
import io
import json
import re
import subprocess
import sys
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest

from conjsearch.cli import prove
from conjsearch.data.exact_matrix import read_matrix
from proofs_check.command import dispatch
from proofs_check.errors import BadInput
from proofs_check.exact import work
from proofs_check.paper import proofs

HALF, TENTH = Fraction(1, 2), Fraction(1, 10)
MATRIX = [[1, HALF, 0], [HALF, 1, TENTH], [0, TENTH, 1]]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        if not isinstance(content, str):
            content = "\n".join(",".join(map(str, row)) for row in content)
        path = tmp_path / "matrix.txt"
        path.write_bytes(content.encode())
        return path

    return save


@pytest.fixture
def command(capsys):
    def run(*words):
        status = dispatch(argparse.ArgumentParser(), [prove], ["prove", *map(str, words)])
        output = capsys.readouterr().out
        return status, json.loads(output) if "--json" in words else output

    return run


def test_prove_names_only_classical_results(command):
    status, records = command("--json")
    assert status == 0 and all(record["holds"] and record["checked"] for record in records)
    assert {name for record in records for name in record["assumed"]} == {
        "spectral theorem",
        "power mean inequality (Jensen)",
        "power mean inequality (AM-GM)",
        "Klein's inequality",
    }


def test_prove_fails_with_a_proof_missing(command, monkeypatch):
    monkeypatch.setattr(proofs, "PROOFS", proofs.PROOFS[1:])
    status, text = command()
    assert status == 1 and "FAILED  Theorem 2" in text


def savetxt(matrix):
    text = io.StringIO()
    for row in matrix:
        print(*(f"{float(x):.6e}" for x in row), file=text)
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "1,1/2,0\n1/2,1,1/10\n0,1/10,1",
        "\ufeff1, .5, 0,\r\n0.50, 1.0, 1e-1,\r\n\r\n0, 1 / 10, +1,\r\n",
        "# a comment, 3 x 3\n1    0.5  0\n0.5  1    0.1\n0    0.1  1\n",
        ",1,,0.5,0\n,0.5,,1,0.1\n,0,,0.1,1",
        "1;0,5;0\n0,5;1;0,1\n0;0,1;1",
        "1 0,5 0\n0,5 1 0,1\n0 0,1 1",
        "1\t50%\t0\n50%\t1\t10%\n0\t10%\t1",
        '"1","0,5","0"\n"0,5","1","0,1"\n"0","0,1","1"',
        "Similarities,,,\n,a,b,c\na,1,0.5,0\nb,0.5,1,0.1\nc,0,0.1,1\n,,,\nFrom the survey,,,",
        ",0,1,2\n0,1.0,0.5,0.0\n1,0.5,1.0,0.1\n2,0.0,0.1,1.0",
        "0,1,2\n1.0,0.5,0.0\n0.5,1.0,0.1\n0.0,0.1,1.0",
        '"","V1","V2","V3"\n"1",1,0.5,0\n"2",0.5,1,0.1\n"3",0,0.1,1',
        "| | a | b | c |\n|-|-|-|-|\n| a | 1 | .5 | 0 |\n| b | .5 | 1 | .1 |\n| c | 0 | .1 | 1 |",
        '[[1, 0.5, 0], ["1/2", 1, 0.1], [0, "1/10", 1]]',
        '{"n": 3, "Z": [[1, 0.5, 0], [0.5, 1, 0.1], [0, 0.1, 1]]}',
        '{"a":{"c":0,"a":1,"b":0.5},"b":{"a":0.5,"b":1,"c":0.1},"c":{"a":0,"b":0.1,"c":1}}',
        "Z = np.array([[1, 1/2, 0],\n [1/2, 1, 1/10],\n [0, 1/10, 1]])",
        "[[1.  0.5\n  0. ]\n [0.5 1.\n  0.1]\n [0.  0.1\n  1. ]]",
        "[1 0.5 0; 0.5 1 0.1; 0 0.1 1];",
        "1, 0.5, 0; 0.5, 1, 0.1; 0, 0.1, 1",
        "{{1, 1/2, 0}, {1/2, 1, 1/10}, {0, 1/10, 1}}",
        savetxt(MATRIX),
    ],
)
def test_every_spelling_is_the_same_matrix(saved, text):
    assert read_matrix(saved(text)) == MATRIX


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("1,0", "must be square"),
        ("1,0.5\n0.5", "line 2: an entry"),
        ("1,0.5\n,1", "line 2: an entry"),
        ("#N/A,0\n0,1", "found '#N/A'"),
        ("1x,0.5\n0.5,1", "line 1: an entry must be a rational"),
        ("1,,0\n0,1,0\n0,0,1", "found ''"),
        ("1,nan\nnan,1", "found 'nan'"),
        ("1,1/0\n1/0,1", "found '1/0'"),
        ("1,1e-999999999\n0,1", "3 in the exponent"),
        ("[[2, 1], [1, 2]] / 2", "outside the rows"),
        ('{"A": [[1]], "B": [[1]]}', "one matrix"),
        ("[[1, null], [true, 1]]", "row 1: an entry"),
        ("[" * 100_000, "matrix.txt"),
        ("1\n" * 400, "at most 300 rows"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_file_is_explained(saved, text, message):
    with pytest.raises(BadInput, match=re.escape(message)):
        read_matrix(saved(text))


def test_tables_come_through_the_reader_of_data(command, saved, tmp_path):
    text = "name,c,é,b\né,0,1,.5\nb,.1,.5,1\nc,1,0,.1\n"
    for encoding in ("utf-16", "cp1252"):
        (path := tmp_path / "z.csv").write_bytes(text.encode(encoding))
        assert read_matrix(path) == MATRIX
    pd.DataFrame(MATRIX).astype(float).to_excel(path := tmp_path / "z.xlsx")
    assert read_matrix(path) == MATRIX
    assert command("--matrix", saved("1.000;1.000\n1.000;1.000"))[0] == 2
    assert command("--matrix", saved("1.000;1.000\n1.000;1.000"), "--decimal", ".")[0] == 0


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("1, 1/2\n1/2, 1", 0),
        ("[[1, 0.5], [0.5, 1]]", 0),
        (",a,b\na,1,0\nb,0,1", 2),
        ("1;0,5\n0,5;1", 2),
    ],
)
def test_the_checker_alone_reads_rows_and_leaves_tables(saved, text, status):
    words = [sys.executable, "-m", "proofs_check", "prove", "--matrix", saved(text)]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == status
    assert ("conjsearch prove" in done.stderr) == (status == 2)


TINY = Fraction(1, 10**40)
LONG = Fraction(10**60 + 1, 3 * 10**60 + 7)


@pytest.mark.parametrize(
    ("matrix", "equalities"),
    [
        ([[1]], [True, True, True, True]),
        (np.eye(5, dtype=int), [True, True, True, True]),
        (np.ones((4, 4), dtype=int), [True, True, True, False]),
        ([[1, 1, 0], [1, 1, 0], [0, 0, 1]], [True, True, True, False]),
        ([[1, LONG, LONG], [LONG, 1, LONG], [LONG, LONG, 1]], [False, False, True, False]),
        # Only the block with the largest row sum needs equal rows.
        ([[1, HALF, 0], [HALF, 1, 0], [0, 0, 1]], [False, False, True, False]),
        ([[1, HALF, 0], [HALF, 1, TINY], [0, TINY, 1]], [False] * 4),
        ([[1, TINY, 0], [TINY, 1, TINY], [0, TINY, 1]], [False] * 4),
        ([[1, 1 - TINY], [1 - TINY, 1]], [False, False, True, False]),
    ],
)
def test_equality_is_decided_exactly(command, saved, matrix, equalities):
    status, records = command("--matrix", saved(matrix), "--json")
    assert status == 0 and [record["holds"] for record in records] == [True] * 4
    assert [record["equality"] for record in records] == equalities
    assert [record["slack"] == "0" for record in records] == equalities


@pytest.mark.parametrize("seed", range(4))
def test_slacks_agree_with_mpmath(command, saved, seed):
    places = (
        np.random.default_rng(seed).integers(0, 5, 3 + seed).tolist()
    )  # repeats make it singular
    matrix = [[HALF ** abs(a - b) for b in places] for a in places]
    n, Z = len(matrix), mpmath.matrix([[float(x) for x in row] for row in matrix])
    shares = [x / n for x in mpmath.eigsy(Z, eigvals_only=True) if x > 1e-10]
    rows = [float(sum(row)) / n for row in matrix]
    expected = [
        sum(x**q for x in shares) ** (1 / (1 - q))
        - (sum(r ** (q - 1) for r in rows) / n) ** (1 / (1 - q))
        for q in (2, 3)
    ]
    expected.append(1 / max(shares) - 1 / max(rows))
    vendi = mpmath.exp(-sum(x * mpmath.log(x) for x in shares))
    expected.append(sum(rows) / mpmath.fprod(rows) ** (1 / n) - vendi)
    _, records = command("--matrix", saved(matrix), "--json")
    slacks = [float(Fraction(record["slack"].strip("[]").split()[0])) for record in records]
    assert slacks == pytest.approx([float(x) for x in expected], rel=1e-4, abs=1e-12)


@pytest.mark.parametrize(
    ("matrix", "reason"),
    [
        ([[1 - TINY, 0], [0, 1]], "diagonal must be exactly 1"),
        ([[1, -TINY], [-TINY, 1]], "row 1, column 2 holds -1/1000"),
        ([[1, HALF], [HALF + TINY, 1]], "must be symmetric"),
        ([[1, 1, TINY], [1, 1, 0], [TINY, 0, 1]], "positive semidefinite"),
    ],
)
def test_a_matrix_just_outside_the_hypotheses_gets_no_verdict(command, saved, matrix, reason):
    status, text = command("--matrix", saved(matrix))
    assert status == 1 and reason in text and "holds strictly" not in text


def test_a_matrix_too_costly_to_check_is_undecided_and_not_outside(command, saved, monkeypatch):
    monkeypatch.setattr(work, "MAX_STEPS", 1000)
    status, output = command("--matrix", saved(MATRIX))
    assert status == 4
    assert "outside" not in output
