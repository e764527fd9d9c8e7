"""Claims as people first type them each get the right answer."""

import pytest

import conjsearch as cs
from experiments.benchmarks.typed import CASES


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["claim"])
def test_a_typed_claim_gets_its_answer(case):
    claim = cs.Conjecture(**{key: value for key, value in case.items() if key != "false"})
    result = cs.hunt(claim, starts=20_000 if case["false"] else 64, workers=1, shrink=False)
    assert result.verdict == ("refuted" if case["false"] else "not-found")
