"""`rounds.parquet`: where the rounds stood when the last whole one ended.

No verdict rests on it. Without it the rounds are run again from the first, and come out the same.
"""

import contextlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from conjsearch.chunks import FIRST_ROUND_REP, Trail
from conjsearch.store import parquet
from conjsearch.store.best_points import packed, unpacked
from conjsearch.store.folder import ROUNDS, run_digest, write_atomically
from conjsearch.store.spans import Spans, missing
from proofs_check.errors import BadInput
from proofs_check.language import Space

_KEY = "conjsearch.rounds"


@dataclass(frozen=True)
class Standing:
    turns: int = 0  # its chunks so far
    reps: int = 0  # that they held
    rows: int = 0  # that they gave
    evaluations: float = 400.0  # of a start in the latest
    wins: Mapping[str, int] = field(default_factory=dict)  # how often each kind of start has led
    trails: tuple[Trail, ...] = ()  # the best first


@dataclass(frozen=True)
class Standings:
    rounds: int = 0
    cells: Mapping[int, Standing] = field(default_factory=dict)

    def are_within(self, done: Mapping[int, Spans], scales: int) -> bool:
        """Whether the run holds all the rows that these rounds gave."""
        for cell, known in self.cells.items():
            lacking = missing(
                range(FIRST_ROUND_REP, FIRST_ROUND_REP + known.reps), done.get(cell, [])
            )
            if (known.reps - sum(map(len, lacking))) * scales < known.rows:
                return False
        return True


def write_standings(directory: Path, space: Space, standings: Standings) -> None:
    """The one column holds the points, and the footer the rest."""
    known = standings.cells.items()
    points = [packed(space, cell, t.point) for cell, each in known for t in each.trails]
    cells = {
        cell: vars(each) | {"trails": [t._replace(point={}) for t in each.trails]}
        for cell, each in known
    }
    footer = {_KEY: json.dumps([standings.rounds, cells]), parquet.RUN_KEY: run_digest(directory)}
    offsets, values = np.cumsum([0, *map(len, points)]), np.concatenate([np.empty(0), *points])
    column = pa.LargeListArray.from_arrays(*map(parquet.column, (offsets, values)))
    write_atomically(directory / ROUNDS, parquet.encoded({"point": column}, footer))


def read_standings(directory: Path, space: Space) -> Standings:
    path = directory / ROUNDS
    with (
        contextlib.suppress(BadInput, IndexError),
        parquet.opened(path, run_digest(directory)) as f,
    ):
        rounds, stored = json.loads(f.metadata.metadata[_KEY.encode()])
        vectors = [np.from_dlpack(point.values).copy() for point in f.read()["point"]][::-1]
        cells = {}
        for cell, each in zip(map(int, stored), stored.values(), strict=True):
            trails = tuple(
                Trail(*trail)._replace(point=unpacked(space, cell, vectors.pop()))
                for trail in each["trails"]
            )
            cells[cell] = replace(Standing(**each), trails=trails)
        return Standings(rounds, cells)
    return Standings()
