import pytest

from conjsearch import Conjecture
from conjsearch.devices import Device
from conjsearch.search.groups import Search
from conjsearch.search.settings import ChartName, Optimizer, Settings, Strategy


@pytest.fixture(scope="session")
def search_of():
    def make(claim, variables, statement=None, device="cpu", **settings):
        kinds = {"strategy": Strategy, "optimizer": Optimizer, "chart": ChartName}
        settings = {key: kinds[key](v) if key in kinds else v for key, v in settings.items()}
        problem = Conjecture(claim, variables, **(statement or {})).problem
        return Search(problem, Settings(**settings), Device(device))

    return make
