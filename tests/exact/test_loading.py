"""A verdict loads only the code that it rests on."""

import subprocess
import sys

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
        "exp(x) + 1 < 1 + exp(x)": {"exact.identities", "exact.order", "exact.polynomials"},
        "sqrt(x) * sqrt(x) < x": {
            *("exact.powers", "exact.close_look"),
            *("exact.algebra", "exact.degeneracy", "exact.radicals"),
        },
    }
    lines = subprocess.check_output([sys.executable, "-c", SCRIPT, *steps], text=True).splitlines()
    before = set()
    for line, added in zip(lines, steps.values(), strict=True):
        verdict, *names = line.split()
        loaded = {name.removeprefix("proofs_check.") for name in names}
        assert verdict == "violated"
        assert not before or loaded - before == added
        assert "language.linear" not in loaded
        before = loaded
