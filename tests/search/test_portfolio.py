"""The members of the portfolio, and their random numbers."""

import numpy as np
import pytest

from conjsearch.search.draws import Draws, start_keys
from conjsearch.search.portfolio import MEMBERS, NAMES, members
from conjsearch.search.settings import Strategy

pytestmark = pytest.mark.usefixtures("float64")


def test_members_are_what_their_names_say(draw):
    _, points = draw({"A": "psd(6)", "S": "symmetric(6)"}, 640)
    name = np.array(NAMES)[members(np.arange(640))]
    spectra = np.linalg.eigvalsh(points["A"])
    assert np.median(spectra[name == "low-rank", 2] / spectra[name == "low-rank", -1]) < 1e-4
    assert np.mean(points["S"][name == "sparse"] == 0) > 0.3
    assert all(len(np.unique(s)) < 21 for s in points["S"][name == "symmetric"])
    assert all(len(np.unique(s)) == 21 for s in points["S"][name == "descent"])


def test_some_starts_lie_between_two_permutation_matrices(draw):
    matrices = draw({"A": "doubly_stochastic(5)"}, 640)[1]["A"]
    weights = [np.unique(a[a > 1e-12].round(5)) for a in matrices if np.sum(a > 1e-12) == 10]
    assert sum(w.tolist() == [0.5] for w in weights) > 2
    assert sum(len(w) == 2 and abs(w.sum() - 1) < 1e-4 for w in weights) > 5


def test_the_planner_knows_how_often_the_members_repeat():
    assert sum(turns for turns, _ in MEMBERS.values()) == Strategy.PORTFOLIO.habits.cycle


def test_draws_are_standard_normal_and_unrelated():
    from scipy import stats

    numbers = Draws(start_keys("seed", np.arange(300))).normal(np.arange(300))
    assert stats.kstest(numbers.ravel(), "norm").pvalue > 1e-3
    assert np.abs(np.corrcoef(numbers) - np.eye(300)).max() < 0.3
