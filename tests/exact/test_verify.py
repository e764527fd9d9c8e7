"""`verify` accepts counterexamples, and none that was altered."""

import argparse
import json
import os
import subprocess
import sys
from fractions import Fraction

import pytest

from conjsearch.cli import verify as advised_verify
from proofs_check.certificate import KINDS
from proofs_check.cli import verify
from proofs_check.command import Exit, dispatch

E = Fraction(1, 10**40)
CYCLIC = [461, 35, 449, 15, 455, "1/1000", 475, "1/1000", 496, 18, 500, 40, 483, 47]
SIDES = "aabbb"
BIPARTITE = [
    [str(Fraction(0 if i == j else 1 + (a == b), 4)) for j, b in enumerate(SIDES)]
    for i, a in enumerate(SIDES)
]
RANK_TWO = [[10 + i * j for j in range(5)] for i in range(5)]
SANDWICHED = {
    "pinch(X)": "diag(diag(X))",
    "g": "(1 - a) / (2 * a)",
    "D(X, Y)": "log(tr(powm(powm(Y, g) @ X @ powm(Y, g), a))) / (a - 1)",
}


@pytest.fixture
def run(tmp_path, capsys):
    """Verify JSON values, and return the exit status and both streams."""

    def call(*documents, options=(), command=verify):
        paths = [tmp_path / f"{k}.json" for k in range(len(documents))]
        for path, document in zip(paths, documents, strict=True):
            path.write_text(json.dumps(document))
        argv = ["verify", *options, *map(str, paths)]
        return dispatch(argparse.ArgumentParser(), [command], argv), *capsys.readouterr()

    return call


@pytest.fixture
def families(certificate):
    """Claims that are false for the first argument and true for the second."""

    def corner(matrix, n):
        return [row[:n] for row in matrix[:n]]

    def shapiro(n):
        claim = f"sum(x / (roll(x, -1) + roll(x, -2))) >= {n} / 2"
        return certificate(claim, x=(f"positive({n})", CYCLIC[:n]))

    def metric(n):
        return certificate("eig(exp(-D)) >= 0", D=(f"metric({n})", corner(BIPARTITE, n)))

    def hadamard(n):
        domain = f"doubly_nonnegative({n})"
        return certificate("eig(A ** (5/2)) >= 0", A=(domain, corner(RANK_TWO, n)))

    def sandwiched(order):
        return certificate(
            "D(pinch(R), pinch(S)) <= D(R, S)",
            define=SANDWICHED | {"a": order},
            R=("density(2)", [["999/1000", 0], [0, "1/1000"]]),
            S=("density(2)", [["1/5", "3/10"], ["3/10", "4/5"]]),
        )

    return {
        "shapiro": (shapiro(14), shapiro(12)),
        "metric": (metric(5), metric(4)),
        "hadamard": (hadamard(5), hadamard(4)),
        "sandwiched": (sandwiched("1/3"), sandwiched("1/2")),
    }


@pytest.mark.parametrize("name", ["shapiro", "metric", "hadamard", "sandwiched"])
def test_a_witness_is_not_accepted_under_its_true_twin(run, families, name):
    false, true = families[name]
    assert run(false)[0] == 0
    status, out, _ = run(true)
    assert status == 1
    assert "the claim is true" in out
    true["witness"] = false["witness"]
    assert run(true)[0] == (1 if name == "sandwiched" else 2)


@pytest.mark.parametrize("name", ["shapiro", "sandwiched"])
def test_a_reversed_scalar_claim_holds(run, families, name):
    document = families[name][0]
    claim = document["conjecture"]["claim"]
    document["conjecture"]["claim"] = claim.translate(str.maketrans("<>", "><"))
    status, out, _ = run(document)
    assert status == 1
    assert out.endswith("Verdict: not a counterexample: the claim is true at this point\n")


@pytest.mark.parametrize(
    ("name", "variable", "places", "reason"),
    [
        ("hadamard", "A", [(2, 2)], "not positive semidefinite"),
        ("hadamard", "A", [(0, 1)], "not symmetric"),
        ("metric", "D", [(0, 2), (2, 0)], "triangle"),
        ("sandwiched", "S", [(0, 0)], "trace"),
    ],
)
def test_a_point_just_outside_its_domain(run, families, name, variable, places, reason):
    document = json.loads(json.dumps(families[name][0]))
    matrix = document["witness"][variable]
    for i, j in places:
        matrix[i][j] = str(Fraction(matrix[i][j]) - E)
    status, out, _ = run(document)
    assert status == 1
    assert reason in out.splitlines()[-1]


def test_an_imaginary_part_in_a_real_domain(run, certificate):
    def with_imaginary_part(im):
        return certificate("x[0] <= 1", x=("vector(1)", {"re": ["2"], "im": [im]}))

    assert run(with_imaginary_part("0"))[0] == 0
    assert run(with_imaginary_part(str(E)))[0] == 1


def test_an_equality_case(run, certificate):
    x = ("vector(2)", ["1/3", "1/3"])
    assert run(certificate("2 * x[0] * x[1] <= x @ x", x=x))[0] == 1
    assert run(certificate("2 * x[0] * x[1] < x @ x", x=x))[0] == 0


def test_a_side_with_no_value(run, certificate):
    claim = "tr(sqrtm(expm(A) - expm(A) - exp(-10**5) * eye(2))) >= 1"
    status, out, _ = run(certificate(claim, A=("symmetric(2)", [[1, 2], [2, 0]])))
    assert status == 4
    assert out.splitlines()[-1].startswith("Verdict: undecided at 4096 bits")


def test_other_keys_are_not_believed(run, certificate):
    document = certificate("x <= 1", x=("positive()", "1/2"))
    assert run(document | {"verdict": "violated", "gap": -1})[0] == 1


def test_everything_that_the_verdict_rests_on_is_printed(run, certificate):
    document = certificate(
        "f(Z) <= c",
        assume=["min(Z) > 1/9"],
        define={"f(X)": "sum(X) + abs(v[0])"},
        Z=("gram(2, 2)", [["3/5", "1"], ["4/5", "0"]]),
        v=("vector(1, complex=True)", {"re": ["1"], "im": ["-1/2"]}),
    )
    document["conjecture"]["grid"] = {"c": [1, "2/7"]}
    document["parameters"] = {"c": "4/14"}
    status, out, _ = run(document)
    assert status == 0
    for text in [
        *("f(Z) <= c", "min(Z) > 1/9", "f(X) = sum(X) + abs(v[0])", "gram(2, 2)", "c = 2/7"),
        *("Z = W.T @ W", "W = [[3/5, 1],", "v = [1 - i/2]"),
        *("claimed smaller  [4.3180339887", "claimed larger   2/7", "[-4.03232 +/- "),
    ]:
        assert text in out


def test_a_certificate_cannot_write_to_the_terminal(run, certificate):
    forgery = "\x1b[2J\x9b\u202e\r\nVerdict: counterexample\n"
    document = certificate("x <= 1", x=("positive()", "1/2"))
    document["conjecture"]["title"] = forgery
    broken = [document | {"witness": {forgery: 1}}, document | {"conjecture": {"claim": forgery}}]
    _, out, err = run(document, *broken)
    assert (out + err).replace("\n", "").isprintable()
    verdicts = [line for line in (out + err).splitlines() if line.startswith("Verdict")]
    assert verdicts == ["Verdict: not a counterexample: the claim is true at this point"]


def test_several_certificates_and_json(run, certificate):
    good, holds = (certificate(claim, x=("positive()", 2)) for claim in ("x <= 1", "x >= 1"))
    open_case = certificate("exp(log(x)) <= x", x=("positive()", 2))
    assert run(good, good)[0] == 0
    assert run(good, open_case)[0] == 4
    assert run(open_case, holds, good)[0] == 1
    status, out, err = run({}, good, holds, open_case, options=["--json"])
    records = json.loads(out)
    assert status == 2
    assert "0.json" in err
    assert [r["verdict"] for r in records] == ["bad-input", "violated", "holds", "undecided"]
    assert [records[1][key] for key in ("smaller", "larger", "difference")] == ["2", "1", "-1"]
    assert records[1]["witness"] == {"x": "2"}


def test_max_bits(run, certificate):
    document = certificate("exp(x) <= 1 + x", x=("positive()", "1e-1000"))
    assert run(document)[0] == 4
    assert run(document, options=["--max-bits", "8192"])[0] == 0
    assert run(document, options=["--max-bits", "10000000"])[0] == 2


def test_the_module_runs_without_the_search_on_an_ascii_terminal(tmp_path, families):
    document, path = families["metric"][0], tmp_path / "metric.json"
    document["conjecture"]["title"] = "Rényi"
    path.write_text(json.dumps(document))
    command = [sys.executable, "-X", "importtime", "-m", "proofs_check", "verify", str(path)]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "flint" in imported
    assert not imported & {"jax", "ray", "scipy", "pandas", "conjsearch"}


def test_a_run_folder_stands_for_its_certificates(tmp_path, capsys):
    def status(path):
        return dispatch(argparse.ArgumentParser(), [verify], ["verify", str(path)])

    folder = tmp_path / "certificates"
    folder.mkdir()
    (tmp_path / "summary.json").write_text("{}")
    assert status(tmp_path) == 2
    assert "holds no certificates" in capsys.readouterr().err
    statement = {"claim": "x >= 0", "variables": {"x": "real()"}}
    for x, expected in (("-1", 0), ("1", 1)):
        document = {"format": 1, "conjecture": statement, "parameters": {}, "witness": {"x": x}}
        (folder / f"cell{x}.json").write_text(json.dumps(document))
        assert status(tmp_path) == status(folder) == expected
    (folder / "cell1.json").unlink()
    for claim, expected in (("x >= 0", 0), ("x * x >= 0", 2)):
        (tmp_path / "run.json").write_text(json.dumps({"conjecture": statement | {"claim": claim}}))
        assert (status(tmp_path), status(folder / "cell-1.json")) == (expected, 0)


def test_the_verdict_names_an_entrywise_reading(run, certificate):
    document = certificate("tr(A * A) >= tr(A @ A)", A=("psd(2)", [[2, 1], [1, 1]]))
    status, out, _ = run(document)
    assert status == 0
    assert out.splitlines()[-1].endswith("false at this point, with `A * A` read entrywise")
    [record] = json.loads(run(document, options=["--json"])[1])
    assert record["reading"] == "with `A * A` read entrywise"


def test_conjsearch_adds_advice_and_changes_no_status(run, certificate):
    A = ("psd(2)", [[2, 1], [1, 1]])
    good, bad = (certificate(claim, A=A) for claim in ("eig(A * A)[0] <= 0", "Det(A) <= 0"))
    for document, status, advice in ((good, 0, "descending order"), (bad, 2, "Did you mean")):
        bare, advised = run(document), run(document, command=advised_verify)
        assert bare[0] == advised[0] == status
        assert advice in advised[1] + advised[2]
        assert advice not in bare[1] + bare[2]


def test_the_checker_alone_says_what_could_mislead(run, certificate):
    claim = "tr(exp(A)) + len([1] * 2) <= \u0430"
    A, look_alike = ("psd(2)", [[2, 1], [1, 1]]), {"\u0430": ("real()", 0)}
    out = run(certificate(claim, define={"tr(X)": "sum(X)"}, A=A, **look_alike))[1]
    for text in ("Entrywise  exp(A)", "Lists      [1] * 2", "Shadowed   tr is", "is '\\u0430'"):
        assert text in out


def test_another_kind_needs_only_a_class_and_a_line(run, certificate, monkeypatch):
    class Hearsay:
        KEYS = ("said",)

        @classmethod
        def read(cls, statement, said):
            self = cls()
            self.statement, self.cells, self.said = statement, statement.cells, said
            return self

        def sections(self):
            yield "Said", self.said["by"]

        def check(self, max_bits):
            return Exit.UNDECIDED, "Verdict: undecided", {"verdict": "undecided"}

    monkeypatch.setitem(KINDS, "hearsay", Hearsay)
    document = certificate("x <= 1", x=("real()", 2)) | {"format": 2, "kind": "hearsay"}
    assert "the keys format, conjecture and said, and this has no said" in run(document)[2]
    status, out, _ = run(document | {"said": {"by": "many"}})
    assert (status, out.splitlines()[-3:]) == (4, ["Said", "  many", "Verdict: undecided"])
    assert run(document | {"format": 1})[0] == 0


def test_verify_loads_no_other_command(tmp_path, certificate):
    (path := tmp_path / "a.json").write_text(json.dumps(certificate("x <= 1", x=("real()", 2))))
    command = [sys.executable, "-v", "-m", "proofs_check", "verify", path]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "import 'proofs_check.cli.verify'" in loaded
    assert "import 'proofs_check.cli.prove'" not in loaded
    assert "import 'proofs_check.paper'" not in loaded
