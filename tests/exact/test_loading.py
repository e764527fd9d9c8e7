"""A verdict loads only the code that it rests on."""

import ast
import json
import os
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path
from pkgutil import resolve_name

import pytest

import proofs_check
from proofs_check.exact.table import FILES
from proofs_check.language.functions import FUNCTIONS

SCRIPT = """
import sys
from proofs_check.exact import Exact, decide
from proofs_check.language import Statement

for claim in sys.argv[1:]:
    statement = Statement({"claim": claim, "variables": {"x": "real()"}})
    verdict = decide(statement.program(statement.cells[0]), {"x": Exact(2)}).verdict
    print(verdict, *(name for name in sys.modules if name.startswith("proofs_check.")))
"""


def test_families_and_slower_methods_wait_until_they_are_needed():
    steps = {
        "x * x <= x": set(),
        "log(x) <= 0": {"exact.elementary"},
        "tanh(x) <= 0": {"language.special"},
        "exp(x) + 1 < 1 + exp(x)": {"exact.identities", "exact.polynomials"},
        "sqrt(x) * sqrt(x) < x": {
            *("exact.powers", "exact.close_look"),
            *("exact.algebra", "exact.radicals"),
        },
    }
    lines = subprocess.check_output([sys.executable, "-c", SCRIPT, *steps], text=True).splitlines()
    before = set()
    for line, added in zip(lines, steps.values(), strict=True):
        verdict, *names = line.split()
        loaded = {name.removeprefix("proofs_check.") for name in names}
        assert verdict == "violated"
        assert not before or loaded - before == added
        assert "language.matrix_functions" not in loaded
        before = loaded


def matrices(*entries):
    return [[[a, b], [b, c]] for a, b, c in entries]


MEANS = "schatten(mean(matprod(A[i] for i in s) for s in permutations(range(3))), inf)"
STACK = ("pd(2, count=3)", matrices((2, 1, 1), (1, 1, 3), (5, 2, 1)))
STATE = ("density(2)", matrices(("1/3", "1/5", "2/3"))[0])
KINDS = {
    "products in every order": (f"{MEANS} ** 2 <= schatten(A[0], inf) / 9", {"A": STACK}),
    "inverses": ("eig(sum(inv(A[i]) for i in range(3))) <= 0", {"A": STACK}),
    "entropy": ("von_neumann(sqrtm(R)) <= schatten(R, 3) / 9", {"R": STATE}),
    "diversity": (
        "lcr(exp(-D), 1, p) <= sum(eig(D))",
        {"D": ("metric(2)", [[0, 1], [1, 0]]), "p": ("simplex(2)", ["1/3", "2/3"])},
    ),
}
COUNT = """
import argparse, sys
from importlib import import_module
from proofs_check.command import dispatch

import_module(sys.argv[1] + ".__main__")
command = import_module(sys.argv[1] + ".cli.verify")
status = dispatch(argparse.ArgumentParser(), [command], ["verify", sys.argv[2]])
files = [m.__file__ for name, m in sys.modules.items() if name.startswith("proofs_check")]
print(int(status), sum(len(open(file, encoding="utf-8").readlines()) for file in files))
"""


@pytest.mark.parametrize("package", ["proofs_check", "conjsearch"])
@pytest.mark.parametrize("kind", ["stored", *KINDS])
def test_verify_loads_only_a_few_thousand_lines(package, kind, certificate, tmp_path):
    path = Path(__file__).parents[1] / "data/format1/run"
    if kind in KINDS:
        claim, variables = KINDS[kind]
        (path := tmp_path / "a.json").write_text(json.dumps(certificate(claim, **variables)))
    printed = subprocess.check_output([sys.executable, "-c", COUNT, package, path], text=True)
    status, lines = map(int, printed.splitlines()[-1].split())
    assert status == 0
    assert 3000 < lines <= (5000 if kind == "stored" else 5700)


@pytest.mark.parametrize("options", [["-P"], []])
def test_no_file_beside_a_certificate_is_imported(certificate, tmp_path, options):
    root = Path(proofs_check.__file__).parent
    names = {*sys.stdlib_module_names, "numpy", "flint", *(x.stem for x in root.rglob("*.py"))}
    if not options:  # Python loads these before any of our code
        script = "import runpy, sys; print(*sys.modules)"
        names -= set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    for name in names:
        (tmp_path / f"{name}.py").write_text("import os; os._exit(99)")
    tie = (
        "sqrt(x) * sqrt(x) * (pi > exp(1)) + tr(expm(R)) * 0 < x",
        {"x": ("real()", 2), "R": STATE},
    )
    for k, (claim, variables) in enumerate([*KINDS.values(), tie]):
        (tmp_path / f"{k}.json").write_text(json.dumps(certificate(claim, **variables)))
    command = [sys.executable, *options, "-m", "proofs_check", "verify", *tmp_path.glob("*.json")]
    environment = os.environ | {"PYTHONPATH": str(root.parent)}
    assert subprocess.run(command, cwd=tmp_path, env=environment).returncode == 0


def places():
    """Each file of the core, with the `file:function` that it names in text."""
    for path in Path(proofs_check.__file__).parent.glob("language/*.py"):
        for place in re.findall(r'load\("([^"]+)"\)', path.read_text(encoding="utf-8")):
            yield f"language.{path.stem}", f"language.{place}"
    for place in FUNCTIONS.values():
        if isinstance(place, str):
            yield "language.functions", f"language.{place}"
    yield from (("exact.table", f"exact.{file}:{op}") for file in FILES for op in FILES[file])


def test_every_function_named_in_text_exists():
    named = {place for _, place in places()}
    assert {"language.conditions:holds", "language.norms:norm", "exact.square:inv"} <= named
    assert all(callable(resolve_name(f"proofs_check.{place}")) for place in named)


def test_no_file_needs_one_that_names_it():
    root, needs = Path(proofs_check.__file__).parent, {}
    for path in [*root.glob("language/[!_]*.py"), *root.glob("exact/[!_]*.py")]:
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
        names = {x for i in imports for n in i.names for x in (i.module, f"{i.module}.{n.name}")}
        needs[f"{path.parent.name}.{path.stem}"] = {x.removeprefix("proofs_check.") for x in names}
    for needed in needs.values():  # what the reader loads is given the reader
        needed.discard("language.reader")
    for file in ("exact.enumeration", "exact.expansion"):  # an optimum evaluates its own graph
        needs[file] -= {"exact.evaluation", "exact.identities"}
    for file, place in places():
        needs[file].add(place.partition(":")[0])
    TopologicalSorter(needs).prepare()
