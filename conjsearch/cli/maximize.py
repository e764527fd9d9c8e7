"""`maximize`: the largest value that the search can prove to be reached."""

import argparse
import json
import re
import sys
import time

from conjsearch.cli.hunt import add_run_options, prepare_process
from conjsearch.cli.statement import add_space_options, settings_of, tables_of
from conjsearch.outcomes import Ending
from proofs_check.command import Exit

_EXAMPLES = """\
examples:
  conjsearch {0} 'x * y * (x - y)' --var 'x,y=box(0, 1)' --time 5
  conjsearch {0} problem.toml --set n=5,6 --from runs/earlier

exit status: 0 a value is certified, 2 bad input, 3 failed or interrupted, 4 none is certified"""
_OPTIONS = (
    *("from_point", "out", "time", "starts", "seed", "strategy", "optimizer", "shrink"),
    *("workers", "address", "device"),
)


def register(
    subparsers: argparse._SubParsersAction, aim: str = "maximize", extreme: str = "largest"
) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        aim,
        help=f"search for the {extreme} value of an expression",
        description=f"Search for the {extreme} value of an expression, and certify that it is "
        "reached.\nA better one may exist. Running a command again resumes its run.",
        epilog=_EXAMPLES.format(aim),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    # Or argparse would take an expression such as `-x*x` for an option.
    parser._negative_number_matcher = re.compile(r"-(?!-|h$)")
    parser.set_defaults(aim=aim)
    add = parser.add_argument_group("the statement").add_argument
    add("expression", metavar="EXPR_OR_FILE", help=f"an expression, or a file with the key {aim}")
    add_space_options(add, "the expression")
    add("--from", dest="from_point", metavar="POINT.json", help="arrays, a certificate or a run")
    add_run_options(parser)
    return parser


def run(arguments: argparse.Namespace) -> int:
    started = time.monotonic()
    prepare_process(arguments.device)

    from conjsearch.report.extremum import describe
    from conjsearch.statements.quantities import Aim, Quantity
    from conjsearch.tasks.extremum.api import seek

    def announce(quantity: Quantity) -> None:
        prose = sys.stderr if arguments.json else sys.stdout
        print(describe(quantity), end="\n\n", file=prose, flush=True)

    options = {name: getattr(arguments, name) for name in _OPTIONS} | tables_of(arguments)
    aim, settings = Aim(arguments.aim), settings_of(arguments)
    result, _ = seek(
        aim, arguments.expression, started, announce, set=settings, progress=True, **options
    )
    print(json.dumps(result.summary, indent=2, allow_nan=False) if arguments.json else result)
    if result.ended in (Ending.INTERRUPTED, Ending.FAILED):
        if arguments.json:
            print(f"{result.ended}: run the same command again to resume", file=sys.stderr)
        return Exit.FAILED
    return Exit.UNDECIDED if result.value is None else Exit.OK
