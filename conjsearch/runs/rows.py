"""`results/`: a row per start, in Parquet files that each carry the ledger of their own rows.

The newest file is replaced whole as it grows, and no file is ever removed. So a reader, or a run
resumed after a crash, sees every start once at any moment, in a bounded number of files.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from conjsearch.outcomes import Status
from conjsearch.runs.folder import run_digest, write_atomically
from conjsearch.runs.ledger import Ledger, Tally
from conjsearch.work import Chunk, ChunkResult
from proofs_check.errors import BadInput
from proofs_check.language import Statement

# A file is closed at a 64th of the run so far, within these bounds.
FEWEST_ROWS, MOST_ROWS = 2**17, 2**21

_LEDGER_KEY = "conjsearch.ledger"
_RUN_KEY = "conjsearch.run"
_COLUMNS = {
    "scale": np.float64,
    "rep": np.int64,
    "strategy": np.int32,
    "gap": np.float64,
    "evaluations": np.int64,
    "status": np.int32,
    "magnitude": np.float64,
    "cell": np.int64,
}


def read_ledger(directory: Path) -> Ledger:
    ledger, run = Ledger(), run_digest(directory)
    earlier: dict[Path, Ledger] = {}
    for path in _parts(directory):
        part = _read_part(path, run)
        if ledger.overlaps(part):
            twin = next(other for other in earlier if earlier[other].overlaps(part))
            spare = path if part.starts <= earlier[twin].starts else twin
            raise BadInput(
                f"{twin} and {path.name} hold the same starts, and each must count once. "
                f"Remove {spare.name}."
            )
        earlier[path] = part
        ledger.absorb(part)
    return ledger


def read_rows(directory: Path, statement: Statement) -> pa.Table:
    """Every row that the ledger counts: none from a stray copy of a file."""
    empty = {name: np.empty(0, dtype) for name, dtype in _COLUMNS.items()}
    # As a file would give it, where a killed hunt has left none.
    tables = [pq.ParquetFile(_encoded(empty, _parameter_columns(statement), [], {})).read()]
    for path in _parts(directory):
        with _opened(path) as part:
            tables.append(part.read())
    return pa.concat_tables(tables)


def is_of_first_release(directory: Path) -> bool:
    """Whether no later release has added rows. Those mark their files."""
    with _opened(_parts(directory)[-1]) as newest:
        return _RUN_KEY.encode() not in newest.metadata.metadata


def _read_part(path: Path, run: str) -> Ledger:
    with _opened(path) as part:
        footer = part.metadata.metadata
        if footer.get(_RUN_KEY.encode(), run.encode()) != run.encode():
            raise ValueError("it belongs to another run")
        ledger = Ledger.from_json(footer[_LEDGER_KEY.encode()])
        if any(map(_lacks_depths, ledger.cells.values())):
            ledger = replace(Ledger.of(_as_result(part.read())), done=ledger.done)
        return ledger


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        # Given a path, PyArrow would take one with a colon for a URI.
        with path.open("rb") as file:
            yield pq.ParquetFile(file)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInput(
            f"{path} is damaged, or was not written by this hunt ({' '.join(str(error).split())}). "
            "Remove it, and the next hunt in that folder runs its starts again."
        ) from error


def _lacks_depths(tally: Tally) -> bool:
    """The first release's tallies do not say how deep their violations were. Its rows do."""
    in_doubt = tally.count(Status.UNCHECKED) + tally.count(Status.REJECTED)
    return in_doubt > 0 and tally.unchecked_depth is None and tally.rejected_depth is None


def _as_result(table: pa.Table) -> ChunkResult:
    columns = {name: table[name].to_numpy() for name in _COLUMNS}
    names, columns["strategy"] = np.unique(columns["strategy"], return_inverse=True)
    statuses, positions = np.unique(columns["status"], return_inverse=True)
    columns["status"] = np.array([Status(status).code for status in statuses])[positions]
    return ChunkResult(Chunk(0, (), range(0)), **columns, strategy_names=tuple(names), findings=())


class RowWriter:
    """Adds rows to a run. `ledger` covers the whole run, rows not yet flushed included."""

    def __init__(self, directory: Path, statement: Statement) -> None:
        self.ledger = read_ledger(directory)
        self._results, self._run = directory / "results", run_digest(directory)
        self._parameters = _parameter_columns(statement)
        self._strategies: dict[str, int] = {}
        parts = _parts(directory)
        self._number = int(parts[-1].stem.removeprefix("part-")) if parts else 0
        self._begin_part()
        self.dirty = not parts  # an empty first file gives readers the columns

    def _begin_part(self) -> None:
        self._number += 1
        self._part = Ledger()
        self._pieces: dict[str, list[np.ndarray]] = {
            name: [np.empty(0, dtype)] for name, dtype in _COLUMNS.items()
        }
        self._room = min(max(self.ledger.starts // 64, FEWEST_ROWS), MOST_ROWS)

    @property
    def full(self) -> bool:
        return self._room <= 0

    def add(self, result: ChunkResult) -> None:
        known = self._strategies
        codes = np.array([known.setdefault(name, len(known)) for name in result.strategy_names])
        for name, dtype in _COLUMNS.items():
            column = codes[result.strategy] if name == "strategy" else getattr(result, name)
            self._pieces[name].append(np.asarray(column, dtype))
        ledger = Ledger.of(result)
        self._part.absorb(ledger)
        self.ledger.absorb(ledger)
        self._room -= len(result.gap)
        self.dirty = True

    def flush(self) -> None:
        if not self.dirty:
            return
        self._pieces = {name: [np.concatenate(parts)] for name, parts in self._pieces.items()}
        columns = {name: values for name, (values,) in self._pieces.items()}
        footer = {_LEDGER_KEY: self._part.to_json(), _RUN_KEY: self._run}
        content = _encoded(columns, self._parameters, list(self._strategies), footer)
        write_atomically(self._results / f"part-{self._number:08}.parquet", content)
        self.dirty = False
        if self.full:
            self._begin_part()


def _encoded(
    rows: Mapping[str, np.ndarray],
    parameters: Mapping[str, np.ndarray],
    strategies: Sequence[str],
    footer: Mapping[str, str],
) -> pa.Buffer:
    columns = {name: _arrow(values[rows["cell"]]) for name, values in parameters.items()}
    columns |= {name: _arrow(values) for name, values in rows.items()}
    columns["strategy"] = _words(columns["strategy"], strategies)
    columns["status"] = _words(columns["status"], list(Status))
    table = pa.Table.from_arrays(list(columns.values()), names=list(columns))

    sink = pa.BufferOutputStream()
    repetitive = [name for name in columns if name not in ("gap", "magnitude")]
    # Without a stored Arrow schema, the two dictionary columns read back as plain strings.
    with pq.ParquetWriter(
        sink, table.schema, store_schema=False, use_dictionary=repetitive
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(footer)
    return sink.getvalue()


def _parts(directory: Path) -> list[Path]:
    return sorted((directory / "results").glob(f"part-{'[0-9]' * 8}.parquet"))


def _parameter_columns(statement: Statement) -> dict[str, np.ndarray]:
    """Each grid parameter's value by cell. Its type follows the whole grid, so all files agree."""
    columns = {}
    parameters = statement.cells[0].numbers
    for parameter in parameters:
        values = [cell.numbers[parameter] for cell in statement.cells]
        whole = all(isinstance(value, int) and abs(value) < 2**63 for value in values)
        name = parameter
        while name in _COLUMNS or name in columns or (name != parameter and name in parameters):
            name = f"grid_{name}"
        columns[name] = np.array(values, np.int64 if whole else np.float64)
    return columns


def _arrow(values: np.ndarray) -> pa.Array:
    # `pyarrow.array` would import pandas, which takes longer than many hunts.
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def _words(codes: pa.Array, words: Sequence[str]) -> pa.Array:
    encoded = [word.encode() for word in words]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.DictionaryArray.from_arrays(
        codes, pa.Array.from_buffers(pa.string(), len(words), buffers)
    )
