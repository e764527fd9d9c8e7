"""What a newcomer tries first with `prove` and `decide`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import conjsearch as cs
from conjsearch.cli import main
from conjsearch.provers.attempts import CheckedStep, Commission, ProofAttempt, carry_out
from conjsearch.provers.first_look import Sight, look
from conjsearch.provers.form_text import symbol
from conjsearch.report.latex import hypotheses_and_claim
from proofs_check.errors import BadInput
from proofs_check.language import Statement


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("method", "claim", "variables"),
    [
        ("entropy", "H(X, Y) <= c * (H(X) + H(Y))", {"X,Y": "random(3)"}),
        ("words", "tr(A @ B) <= c * (tr(A @ A) + tr(B @ B))", {"A,B": "symmetric(3)"}),
    ],
)
def test_a_whole_coefficient_is_fixed_if_it_cannot_stay_unknown(method, claim, variables):
    statement = Statement({"claim": claim, "variables": variables, "grid": {"c": [2]}})
    step = carry_out(Commission(statement, 1e12, 1), ProofAttempt(0, 0, method))
    assert isinstance(step, CheckedStep)


@pytest.mark.parametrize("claim", ["x >= 0", "x^3 >= 0", "sin(x) <= x", "x^2 > 0", "x^2 >= 0"])
def test_the_first_look_tries_zero_and_negative_numbers(claim):
    statement = Statement({"claim": claim, "variables": {"x": "real()"}})
    sight = look(statement.program(statement.cells[0]))
    assert sight is (Sight.HOLDS if claim == "x^2 >= 0" else Sight.FAILS)


def test_a_folder_that_is_part_proved_and_part_refuted(capsys):
    options = "--claim", "x^2 + 2 >= c", "--var", "x=real()", "--set", "c=1,2,3", "--out", "out"
    assert main(["hunt", *options, "--all", "--starts", "8", "--workers", "1"]) == 1
    capsys.readouterr()
    assert main(["prove", *options, "--workers", "1"]) == 4
    assert "REFUTED" in capsys.readouterr().out
    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["verdict"], len(summary["certificates"])) == ("refuted", 1)
    shutil.copytree("out", "bound/proved/value")
    # Checking forks, which this process must not do now that it has used JAX.
    printed = subprocess.check_output([sys.executable, "-m", "conjsearch", "prove", "bound"])
    assert printed.endswith(b"cover 2 of 3 cells.\n")


def test_a_proof_is_called_a_proof(capsys):
    Path("proof.json").write_text('{"format": 2, "kind": "pro')
    assert main(["prove", "proof.json"]) == 2
    assert "a proof is JSON" in capsys.readouterr().err
    with pytest.raises(BadInput, match="checks a proof"):
        cs.prove("proof.json")


def test_a_claim_about_constants():
    assert main(["prove", "--claim", "exp(pi) > pi^exp(1)", "--workers", "1"]) == 0
    assert main(["prove", "--claim", "exp(pi) < pi^exp(1)", "--workers", "1"]) == 4
    assert main(["prove", "--claim", "x > 0"]) == 2


def test_a_proposition_states_its_claim_as_mathematics():
    keys = {"claim": "x_1^2 / 2 >= ϕ", "variables": {"x_1,ϕ": "real()"}, "assume": "ϕ <= 0"}
    latex = hypotheses_and_claim(Statement(keys)).replace(" ", "")
    assert r"\frac{{x}_{1}^{2}}{2}\ge\phi" in latex
    assert r"Assumethat$\phi\le0$" in latex
    assert symbol("x_1").latex == "x_{1}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs LaTeX")
def test_the_propositions_of_bundled_statements_compile():
    from conjsearch import catalogue
    from conjsearch.conjecture import load

    body = "\n\n".join(hypotheses_and_claim(load(x).statement) for x in catalogue.names())
    assert "(U+" not in body
    head = r"\documentclass{article}\usepackage{amsmath,amssymb}\begin{document}"
    Path("all.tex").write_text(head + body + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-800:]
