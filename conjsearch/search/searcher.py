"""The way into the search: from a chunk to its rows, and to the points at which starts ended."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from conjsearch.chunks import Chunk
from conjsearch.search.descender import Descender
from conjsearch.search.groups import Groups, Search
from conjsearch.search.landing import Landing
from conjsearch.search.runtime import on_device
from conjsearch.stopping import Stop, Stopped


class Searcher:
    """It compiles each group once. Threads may share it."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._groups = Groups(search)
        self._descenders: dict[tuple[int, bool], Descender] = {}
        self._locks: dict[tuple[int, bool], threading.Lock] = {}

    def prepare(self, group: int) -> None:
        """Compile what the group's first starts need."""
        with on_device(self._search.device):
            self._descender(group, self._groups[group].quick_reps > 0)

    @contextmanager
    def run(self, chunk: Chunk, stop: Stop) -> Iterator[Landing]:
        """Descend from each start, or until the stop. Within the block the device is still held."""
        quick_reps = self._groups[chunk.group].quick_reps
        # The optimised build first: another thread is likely to be compiling the quick one already.
        builds = sorted({rep < quick_reps for rep in (chunk.reps[0], chunk.reps[-1])})
        with on_device(self._search.device):
            first = self._descender(chunk.group, builds[0])
            landing = Landing(chunk, self._search.settings.scales, first)
            with suppress(Stopped):
                if chunk.errand:
                    from conjsearch.search.hopping import Hopper

                    Hopper(landing, first, chunk.errand, stop).run()
                for quick in () if chunk.errand else builds:
                    places = np.flatnonzero((landing.rows.rep < quick_reps) == quick)
                    landing.descend(self._descender(chunk.group, quick), places, stop)
                landing.is_complete = True
            yield landing

    def _descender(self, group: int, quick: bool) -> Descender:
        with self._locks.setdefault((group, quick), threading.Lock()):
            if (group, quick) not in self._descenders:
                self._descenders[group, quick] = Descender(self._search, self._groups[group], quick)
            return self._descenders[group, quick]
