"""`prove`: check the paper's theorems for every n, or evaluate them on one matrix."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any


def register(subparsers: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        "prove",
        help="check the proofs that the Vendi score bounds LCR diversity",
        description="Check the proofs that relate the Vendi score to LCR diversity, for every n. "
        "Exit status: 0 all hold, 1 one does not or the matrix is outside the hypotheses, "
        "2 bad input, 4 undecided.",
    )
    parser.add_argument(
        "--matrix",
        type=Path,
        metavar="FILE",
        help="decide the paper's four results on this similarity matrix",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON value and no more")
    return parser


def run(arguments: argparse.Namespace, read: Callable[[Path], Any] | None = None) -> int:
    """`read` stands in for the checker's own reader of matrices, which takes no tables."""
    if arguments.matrix is None:
        from proofs_check.paper.report import report_proofs

        records, text, status = report_proofs()
    else:
        from proofs_check.paper.instance import report_matrix
        from proofs_check.paper.matrix_file import read_matrix

        records, text, status = report_matrix((read or read_matrix)(arguments.matrix))
    print(json.dumps(records, indent=2) if arguments.json else text)
    return status
