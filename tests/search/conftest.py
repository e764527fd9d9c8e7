import pytest

from conjsearch import Conjecture
from conjsearch.search.plan import plan_groups
from conjsearch.search.searcher import Searcher
from conjsearch.work import Chunk, Job


@pytest.fixture(scope="session")
def search():
    """Run some reps of every cell in a claim's first group, and return the rows."""

    def run(claim, variables, reps, *, statement=None, **settings):
        job = Job(Conjecture(claim, variables, **(statement or {})).statement, **settings)
        return Searcher(job).run(Chunk(0, plan_groups(job)[0].cells, reps), lambda: False)

    return run
