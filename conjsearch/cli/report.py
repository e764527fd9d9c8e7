"""`report`: write a run's page."""

import argparse
from pathlib import Path

from proofs_check.command import Exit


def register(subparsers: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        "report",
        help="write a run as one HTML page",
        description="Write DIR/report.html, one page that needs no network. The run may be live.",
    )
    parser.add_argument("directory", type=Path, metavar="DIR", help="the folder of a run")
    return parser


def run(arguments: argparse.Namespace) -> int:
    from conjsearch.report import write

    print(write(arguments.directory))
    return Exit.OK
