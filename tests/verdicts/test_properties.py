"""Seeded properties of whole hunts. `experiments.benchmarks.verdicts` runs the first at length."""

import itertools
import random
import threading

import pytest

import conjsearch as cs
from conjsearch.runner import driver
from conjsearch.tasks.hunt.hunter import Hunter
from experiments.benchmarks.verdicts import verdicts
from experiments.random_statements import random_pair


@pytest.mark.parametrize(
    ("seed", "largest"), [*zip(range(1000, 1012), itertools.cycle([4, 9, 24]))]
)
def test_a_claim_or_its_strict_reverse_is_refuted(seed, largest):
    pair = random_pair(seed, largest)
    assert verdicts(pair, starts=32, seconds=120)[-1] == "refuted", pair


@pytest.fixture
def cut_after(monkeypatch):
    """Hunt until the search has asked so many times whether to stop, as a deadline would fall."""
    run, begin = Hunter.run, driver._Driver.run

    def hunt(polls, *arguments, **options):
        drivers, asked = [], itertools.count()

        def counting(hunter, chunk, stop):
            def asking():
                if next(asked) == polls:
                    drivers[0]._deadline = 0
                    drivers[0]._scheduler.events.put(None)
                    while not stop():
                        threading.Event().wait(0.001)
                return stop()

            return run(hunter, chunk, asking)

        with monkeypatch.context() as patch:
            patch.setattr("conjsearch.tasks.hunt.overtime.FINISHING_SECONDS", 0)
            patch.setattr(Hunter, "run", counting)
            patch.setattr(driver._Driver, "run", lambda self: drivers.append(self) or begin(self))
            return cs.hunt(*arguments, **options)

    return hunt


@pytest.mark.parametrize(
    ("claim", "variables", "refuted"),
    [
        ("x * x <= a", {"x": "real()"}, 12),
        ("x * y <= a", {"x,y": "box(-2, 3)"}, 8),
        # Only the sample of dismissed starts can find these.
        ("1e30 + x <= 1e30 + a", {"x": "box(0, 7)"}, 6),
    ],
)
def test_a_run_cut_anywhere_and_resumed_finds_what_an_unbroken_one_does(
    cut_after, claim, variables, refuted
):
    conjecture = cs.Conjecture(claim, variables, {"a": range(1, 13)})
    options = {"starts": 40, "all": True, "workers": 1, "shrink": False}
    unbroken = cs.hunt(conjecture, out="unbroken", **options)
    assert len(unbroken.certificates) == refuted
    draw, cuts = random.Random(claim), []
    for attempt in range(5):
        for _ in range(2):
            cut = cut_after(
                int(2 ** (2 * attempt + draw.uniform(0, 2))),
                conjecture,
                out=str(attempt),
                **options,
            )
            cuts.append(len(cut.certificates))
            assert not any(
                verdict == "not-found" and cell in unbroken.certified_cells
                for cell, verdict in enumerate(cut.cell_verdicts)
            )
        resumed = cs.hunt(conjecture, out=str(attempt), **options)
        assert resumed.cell_verdicts == unbroken.cell_verdicts
    assert any(0 < count < refuted for count in cuts)
