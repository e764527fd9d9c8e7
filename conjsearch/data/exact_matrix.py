"""A matrix of rationals from a file, for `prove --matrix`."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import pandas as pd

from conjsearch.data.checks import about
from conjsearch.data.source import Source, column_order
from conjsearch.data.tables.cells import decimal_mark, respelled
from conjsearch.data.tables.columns import Choice, assign
from conjsearch.data.tables.files import BINARY, Dialect, decoded
from conjsearch.data.tables.opening import opened
from conjsearch.data.tables.table import Table
from proofs_check.paper import matrix_file


def read_matrix(path: Path, **dialect: Any) -> list[list[Fraction]]:
    with about(path):
        if path.is_file():
            matrix_file.require_small(path)
            text = "" if path.suffix.lower() in BINARY else decoded(path)
            if path.suffix.lower() == ".json" or matrix_file.is_notation(text):
                return matrix_file.from_text(text)
        table = opened(path, Dialect(**dialect, square=True))
        table = table if isinstance(table, Table) else Table.of(pd.DataFrame(table))
        labels = assign(table, Choice(), {}, "square")
        used = [j for j in range(len(table.columns)) if j not in labels]
        mark = table.decimal or decimal_mark([table.columns[j] for j in used], table.separator)
        if len(used) == len(table):
            names = [table.names[j] for j in used]
            used = [used[j] for j in column_order(Source(used, table, names, list(labels)), table)]
        columns = [[respelled(x, mark) or x for x in table.columns[j].cells.tolist()] for j in used]
        places = list(map(table.place, range(len(table))))
        return matrix_file.square(list(zip(*columns, strict=True)), places)
