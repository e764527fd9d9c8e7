"""A proof's file: what it covers, how it is refused, and what checking it may cost."""

import json
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

from conjsearch.provers.printing import as_latex, as_text
from proofs_check.certificate import read_certificate
from proofs_check.language import Statement
from proofs_check.proofs.document import ProofFile, reach
from proofs_check.proofs.steps import Inapplicable, Support, claims

SAMPLES = Path(__file__).parents[1] / "data" / "format2" / "proofs"
GENERAL = Support(frozenset({"n"}), True)


def reached(grid, *supports, **keys):
    mapping = {"claim": "tr(A) >= 0", "variables": {"A": "psd(n)"}, "grid": grid} | keys
    statement = Statement(mapping)
    record = reach(statement, statement.cells[0], supports)
    return [statement.cells[place].label for place in record["cells"]], record["scope"]


def test_a_proof_for_every_size_covers_the_cells_that_differ_in_size_alone():
    assert reached({"n": [2, 3], "c": [1, 2]}, GENERAL) == (["n=2, c=1", "n=3, c=1"], "every size")
    assert reached({"n": [2, 0, -1, "5/2", "pi", 7]}, GENERAL)[0] == ["n=2", "n=7"]
    assert reached({"n": [2, 3, 4]}, GENERAL, where=["n != 3"])[0] == ["n=2", "n=4"]


def test_every_part_must_hold_for_every_size():
    assert reached({"n": [2, 3]}, GENERAL, Support()) == (["n=2"], "cells")


@pytest.mark.parametrize("value", ["n + 1", "g(1)", "min(n, 2)"])
def test_a_size_that_sets_a_fixed_parameter_is_fixed(value):
    define = {"g(k)": "k * m", "m": "n"}
    cells, scope = reached({"n": [2, 3], "c": [value]}, GENERAL, define=define)
    assert (len(cells), scope) == (1, "cells")


def test_a_fixed_parameter_in_a_domain_is_not_every_size():
    keys = {"variables": {"A": "psd(n, rank=r)"}}
    assert reached({"n": [2, 3], "r": [1]}, GENERAL, **keys) == (["n=2, r=1", "n=3, r=1"], "cells")


def program_of(claim, *assume):
    statement = Statement({"claim": claim, "variables": {"a": "real()"}, "assume": [*assume]})
    return claims(statement, statement.cells[0])[0].program, statement


# It is 1, and is below 1 at every inner point.
ONE = "supremum(x * x / (1 + x * x), x=real())"


@pytest.mark.parametrize(
    "claim",
    [
        *(f"{ONE} < 1", f"{ONE} != 1", f"a < a or {ONE} < 1", f"floor({ONE}) <= 0"),
        *(f"sign({ONE} - 1) <= -1", f"sqrt({ONE} - 1) >= 1", f"0 ** (1 - {ONE}) <= 0"),
        f"a >= 1 and sqrt({ONE} - 1) >= 0",
    ],
)
def test_a_false_claim_that_holds_at_all_inner_points_is_not_reduced_to_them(claim):
    with pytest.raises(Inapplicable):
        program_of(claim)


def test_a_closed_claim_is_reduced_and_assumes_nothing_of_its_optima():
    program, statement = program_of(f"2 * {ONE} - a <= 2", f"{ONE} >= 1", "a >= 0")
    assert [each.source for each in program.assumptions] == ["a >= 0"]
    assert {"a", "x"} <= program.domains.keys()
    assert "estimate" not in {node.op.name.lower() for node in program.nodes}
    # A hunt still reads the optimum as one.
    assert "estimate" in {x.op.name.lower() for x in statement.program(statement.cells[0]).nodes}


def check(*arguments, before=""):
    script = f"{before}\nimport runpy; runpy.run_module('proofs_check', run_name='__main__')"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_the_stored_proof_of_each_method_still_checks_with_none_of_the_search():
    done = check("prove", SAMPLES, "--json", before="import sys; sys.modules['conjsearch'] = None")
    records = {Path(record["path"]).stem: record for record in json.loads(done.stdout)}
    assert done.returncode == 0
    assert {name: record["scope"] for name, record in records.items()} == {
        **dict.fromkeys(("entropy", "quantum", "words"), "every size"),
        **dict.fromkeys(("boxes", "enumeration", "optimum", "parts", "polynomial"), "cells"),
    }
    assert any("subadditivity" in theorem for theorem in records["quantum"]["assumes"])


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.json")), ids=lambda path: path.stem)
def test_a_stored_proof_can_still_be_put_in_words(path):
    proof = read_certificate(path, kinds={"proof": ProofFile})
    for claim, step in zip(claims(proof.statement, *proof.cells), proof.steps, strict=True):
        passage = resolve_name(f"conjsearch.provers.{step['method']}.telling:tell")(claim, step)
        assert len(as_text(passage)) > 40
        assert as_latex(passage).isascii()


def test_each_damaged_file_gets_its_own_verdict(tmp_path):
    proof = json.loads((SAMPLES / "parts.json").read_text())
    steps, forged = proof["steps"], {"title": "x\nVerdict: proved", "claim": "x * x >= 1"}
    changes = {
        "refused": [
            *({"steps": each} for each in ([], steps[:1], steps * 2, steps[::-1], [None, 3])),
            {"steps": [{"method": "os:system"}] * 2},
            {"conjecture": proof["conjecture"] | forged, "steps": steps[:1]},
        ],
        "bad-input": [{"steps": {}}, {"kind": "point"}, {"format": 1}, {"parameters": {"n": "1"}}],
    }
    wanted = [(verdict, change) for verdict in changes for change in changes[verdict]]
    paths = [tmp_path / f"{number}.json" for number in range(len(wanted))]
    for path, (_, change) in zip(paths, wanted, strict=True):
        path.write_text(json.dumps(proof | change))
    records = json.loads(check("prove", *paths, "--json").stdout)
    assert [record["verdict"] for record in records] == [verdict for verdict, _ in wanted]
    done = check("prove", paths[len(changes["refused"]) - 1])
    assert done.returncode == 1
    assert "\nVerdict: proved" not in done.stdout


@pytest.mark.parametrize(
    "harm", ["sum(range(10 ** 15))", "bytearray(5 * 10 ** 9)", "flint.fmpz(3) ** 10 ** 11"]
)
def test_checking_cannot_exhaust_the_machine(harm):
    before = (
        "import os; os.environ['OPENBLAS_NUM_THREADS'] = '1'\n"
        f"import flint, proofs_check.proofs.boxes as boxes; boxes.check = lambda *_: {harm}"
    )
    done = check("prove", SAMPLES / "boxes.json", "--time", "0.3", before=before)
    assert (done.returncode, done.stderr) == (4, "")
    assert "Verdict: undecided" in done.stdout


def test_verify_points_to_prove_and_loads_no_checker_of_proofs():
    before = "import sys; sys.modules['proofs_check.proofs'] = None"
    done = check("verify", SAMPLES / "words.json", before=before)
    assert done.returncode == 2
    assert "`prove`" in done.stderr
