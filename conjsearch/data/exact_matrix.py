"""A matrix of rationals from a file, for `prove --matrix`."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import pandas as pd

from conjsearch.data.checks import about
from conjsearch.data.features import Features, column_order
from conjsearch.data.tables.cells import decimal_mark, respelled
from conjsearch.data.tables.columns import assign
from conjsearch.data.tables.files import BINARY, decoded, opened
from conjsearch.data.tables.table import Table, TableOptions
from proofs_check.paper import matrix_file


def read_matrix(path: Path, **dialect: Any) -> list[list[Fraction]]:
    with about(path):
        if path.is_file():
            matrix_file.require_small(path)
            text = "" if path.suffix.lower() in BINARY else decoded(path)
            if path.suffix.lower() == ".json" or matrix_file.is_notation(text):
                return matrix_file.from_text(text)
        table = opened(path, TableOptions(**dialect, square=True))
        table = table if isinstance(table, Table) else Table.of(pd.DataFrame(table))
        labels = assign(table, TableOptions(), {}, "square")
        used = [j for j in range(len(table.columns)) if j not in labels]
        mark = table.decimal or decimal_mark([table.columns[j] for j in used], table.separator)
        if len(used) == len(table):
            matrix = Features(used, table, [table.names[j] for j in used], list(labels))
            used = [used[j] for j in column_order(matrix, table)]
        columns = [[respelled(x, mark) or x for x in table.columns[j].cells.tolist()] for j in used]
        places = list(map(table.place, range(len(table))))
        return matrix_file.square(list(zip(*columns, strict=True)), places)
