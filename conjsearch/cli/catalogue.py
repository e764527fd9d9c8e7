"""`conjsearch list`: the bundled statements."""

import argparse
import json


def register(subparsers: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        "list",
        help="show the bundled statements",
        description="Show the bundled statements, and whether each is known to be false or true.",
    )
    parser.add_argument("--json", action="store_true", help="print them as JSON, with their files")
    return parser


def run(arguments: argparse.Namespace) -> int:
    from conjsearch import catalogue
    from conjsearch.statements.files import read_statement

    rows = []
    for name in catalogue.names():
        path = catalogue.path(name)
        statement = read_statement(path)
        texts = {key: getattr(statement, key) for key in ("title", "source", "claim")}
        rows.append({"name": name, "status": path.parent.name, **texts, "path": str(path)})
    if arguments.json:
        print(json.dumps(rows, indent=2))
        return 0
    width = max(len(row["name"]) for row in rows)
    for row in [{"name": "NAME", "status": "STATUS", "title": "STATEMENT"}, *rows]:
        print(f"{row['name']:<{width}}  {row['status']:<6}  {row['title']}")
    return 0
