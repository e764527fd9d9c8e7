"""The `conjsearch` command. Subcommands import their libraries only when they run."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from conjsearch import __version__
from conjsearch.cli import bound, catalogue, diversity, hunt, node, prove, report, verify
from proofs_check.command import dispatch, run_as_process


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="conjsearch",
        description="Find small, exactly certified counterexamples to inequalities.",
    )
    parser.add_argument("--version", action="version", version=f"conjsearch {__version__}")
    return dispatch(parser, (hunt, catalogue, verify, prove, bound, report, diversity, node), argv)


def console() -> NoReturn:
    run_as_process(main)
