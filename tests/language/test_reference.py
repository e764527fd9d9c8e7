"""The reference page lists exactly what the code has."""

import re
from pathlib import Path

from conjsearch.statements.files import MAX_FILE_BYTES
from proofs_check.domains import SETS
from proofs_check.language import limits
from proofs_check.language.functions import CONSTANTS, FUNCTIONS

PAGE = (Path(__file__).parents[2] / "docs" / "language.md").read_text(encoding="utf-8")


def table(heading):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("|")]
    return rows[2:]


def test_domains_and_their_options():
    listed = {
        re.search(r"\w+", form)[0]: re.findall(r"\w+", options)
        for form, _, options in table("Domains")
    }
    assert listed == {name: kind.options.split() for name, kind in SETS.items()}


def test_functions():
    listed = [name for forms, _ in table("Functions") for name in re.findall(r"`(\w+)", forms)]
    assert sorted(listed) == sorted([*FUNCTIONS, *CONSTANTS])


def test_limits():
    listed = [int(value.replace(",", "")) for _, value in table("Limits")]
    assert listed == [
        MAX_FILE_BYTES,
        *(x for name, x in vars(limits).items() if name[:4] == "MAX_"),
    ]
