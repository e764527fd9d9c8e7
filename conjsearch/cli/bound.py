"""`bound`: bracket the value of a parameter at which a claim stops failing."""

import argparse
import json
import re

from conjsearch.cli.hunt import prepare_process
from conjsearch.cli.statement import add_statement_options, settings_of, split_values, statement_of
from conjsearch.outcomes import BoundStatus
from proofs_check.command import Exit

_EXITS = {
    BoundStatus.BRACKETED: Exit.OK,
    BoundStatus.BOTH_FAIL: Exit.REFUSED,
    BoundStatus.NEITHER_FAILS: Exit.REFUSED,
    BoundStatus.INCONCLUSIVE: Exit.UNDECIDED,
    BoundStatus.OUT_OF_TIME: Exit.UNDECIDED,
}
_EXAMPLES = """\
examples:
  conjsearch bound hadamard-power --param a --between 2.5,4 --tolerance 0.05
  conjsearch bound --claim 'x * (1 - x) <= c' --var 'x=real()' --param c --between 0,1

exit status: 0 bracketed, 1 both ends fail or neither does, 2 bad input, 3 failed,
  4 inconclusive or out of time"""


def register(subparsers: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        "bound",
        help="bracket a sharp constant or threshold",
        description="Bracket the value of a parameter at which a claim stops failing.\n"
        "The failing end has a certificate. The other has a proof, or is evidence only.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    # Or argparse would take the value in `--between -1,2` for an option.
    parser._negative_number_matcher = re.compile(r"-[\d.]")
    add_statement_options(parser)
    add = parser.add_argument
    add("--param", required=True, metavar="NAME", help="the parameter to vary")
    add("--between", required=True, metavar="LO,HI", help="the claim should fail at one of these")
    add("--tolerance", metavar="T", help="the widest bracket; default: about 1/1000 of HI - LO")
    add("--time", type=float, default=60.0, metavar="SECONDS", help="for all hunts; default: 60")
    add(
        "--starts", type=int, metavar="N", help="per cell of each hunt, in place of a share of time"
    )
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--workers", type=int, metavar="N", help="as for hunt")
    add("--device", default="auto", metavar="auto|cpu|gpu", help="as for hunt")
    add("--out", metavar="DIR", help="for hunts and certificates; default: runs/NAME-bound-HASH")
    add("--json", action="store_true", help="print one JSON value and no more")
    return parser


def run(arguments: argparse.Namespace) -> int:
    prepare_process(arguments.device)

    from conjsearch.tasks.bound.task import bound

    options = ("tolerance", "time", "starts", "seed", "workers", "device", "out")
    result = bound(
        statement_of(arguments),
        arguments.param,
        split_values(arguments.between),
        set=settings_of(arguments),
        progress=True,
        **{name: getattr(arguments, name) for name in options},
    )
    print(json.dumps(result.summary, indent=2) if arguments.json else result)
    return _EXITS[result.status]
