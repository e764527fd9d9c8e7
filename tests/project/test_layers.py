"""Imports run one way: experiments → conjsearch → proofs_check, and downwards within each."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import conjsearch

ROOT = Path(__file__).parents[2]

# Each part may import those on later lines, and no others.
LAYERS = [
    {"conjsearch.__main__"},
    {"conjsearch.cli"},
    {"conjsearch.threshold"},
    {"conjsearch.hunting"},
    {"conjsearch.report", "conjsearch.scores"},
    {"conjsearch.runs", "conjsearch.data"},
    {"conjsearch.search", "conjsearch.conjecture"},
    {"conjsearch.witness", "conjsearch.catalogue"},
    {"conjsearch.advice"},
    {"conjsearch.sets"},
    {"conjsearch.floats", "conjsearch.statements"},
    {"conjsearch.power_mean", "conjsearch.work", "conjsearch.machine"},
    {"conjsearch.outcomes", "conjsearch.stopping", "conjsearch.costs"},
    {"proofs_check.__main__"},
    {"proofs_check.cli"},
    {"proofs_check.paper", "proofs_check.certificate"},
    {"proofs_check.certificates"},
    {"proofs_check.language"},
    {"proofs_check.exact"},
    {"proofs_check.graph", "proofs_check.command"},
    {"proofs_check.domains"},
    {"proofs_check.ops", "proofs_check.errors"},
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}


def imports(path):
    """The dotted names that a file imports when it runs, at any depth."""
    pending = [ast.parse(path.read_text(encoding="utf-8"))]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            continue
        pending += ast.iter_child_nodes(node)
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def part_of(name):
    return ".".join(name.split(".")[:2])


def sources(package):
    files = sorted((ROOT / package).rglob("*.py"))
    assert files
    return files


@pytest.mark.parametrize("package", ["conjsearch", "proofs_check"])
def test_imports_run_downwards(package):
    upwards = []
    for path in sources(package):
        own = part_of(".".join(path.relative_to(ROOT).with_suffix("").parts))
        for other in map(part_of, imports(path)):
            assert not other.startswith("experiments")
            if other in DEPTH and other != own and DEPTH[other] <= DEPTH[own]:
                upwards.append(f"{path.relative_to(ROOT)} imports {other}")
    assert upwards == []


def test_the_trusted_core_needs_only_numpy_and_flint():
    libraries = {name.split(".")[0] for path in sources("proofs_check") for name in imports(path)}
    assert libraries - sys.stdlib_module_names == {"proofs_check", "numpy", "flint"}


def test_experiments_use_the_public_api_alone():
    public = {"conjsearch", *(f"conjsearch.{name}" for name in conjsearch.__all__)}
    used = {name for path in sources("experiments") for name in imports(path)}
    assert {name for name in used if name.startswith(("conjsearch", "proofs_check"))} <= public


def test_the_command_line_loads_no_library_before_it_needs_one():
    script = "import sys, conjsearch.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"numpy", "jax", "ray", "flint", "pandas"}.isdisjoint(loaded)
