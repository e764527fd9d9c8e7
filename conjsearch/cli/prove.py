"""`prove`: the checker's own command, which here also takes a matrix from a table."""

import argparse
from pathlib import Path
from typing import Any

from conjsearch.cli.diversity import add_dialect_options
from proofs_check.cli import prove


def register(subparsers: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = prove.register(subparsers)
    add_dialect_options(parser.add_argument_group("reading a matrix from a table"))
    return parser


def run(arguments: argparse.Namespace) -> int:
    def read(path: Path) -> Any:
        from conjsearch.data.exact_matrix import read_matrix

        names = ("header", "footer", "sep", "decimal", "sheet")
        return read_matrix(path, **{name: getattr(arguments, name) for name in names})

    return prove.run(arguments, read)
