"""`node`: make this machine part of a cluster for hunts."""

import argparse

_EXAMPLES = """\
examples, with the same secret in RAY_AUTH_TOKEN on every machine:
  conjsearch node --join node1:6379
  conjsearch node --head node1:6379 -- conjsearch hunt claim.toml --address node1:6379

exit status: that of COMMAND; else 2 bad input, 3 Ray stopped"""


def register(subparsers: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        "node",
        help="make this machine part of a cluster for hunts",
        description="Run a node of a Ray cluster that contacts only its own nodes.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--head", metavar="HOST:PORT", help="start the cluster, at this address of this machine")
    add("--join", metavar="HOST:PORT", help="wait for the head at this address, and join it")
    add = parser.add_argument
    add("--workers", type=int, metavar="N", help="on this node; default: one for each core")
    # All that follows is the command's, so its own --workers is not taken for the node's.
    add("command", nargs="...", metavar="COMMAND", help="run once the node is up, and ends it")
    return parser


def run(arguments: argparse.Namespace) -> int:
    from conjsearch.runner.node import serve

    head = arguments.head is not None
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    serve(arguments.head if head else arguments.join, head, arguments.workers, command)
