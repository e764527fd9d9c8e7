"""`conjsearch list`: the bundled statements."""

import argparse
from typing import Any


def register(subparsers: Any) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = subparsers.add_parser(
        "list",
        help="show the bundled statements",
        description="Show the bundled statements, and whether each is known to be false or true.",
    )
    parser.add_argument("--json", action="store_true", help="print them as JSON, with their files")
    return parser


def run(arguments: argparse.Namespace) -> int:
    import json

    from conjsearch import catalogue
    from conjsearch.statements.files import read_statement

    rows = []
    for name in catalogue.names():
        path = catalogue.path(name)
        statement = read_statement(path)
        rows.append(
            {
                "name": name,
                "status": path.parent.name,
                "title": statement.title,
                "source": statement.source,
                "claim": statement.claim,
                "path": str(path),
            }
        )
    if arguments.json:
        print(json.dumps(rows, indent=2))
        return 0
    width = max(len(row["name"]) for row in rows)
    for row in [{"name": "NAME", "status": "STATUS", "title": "STATEMENT"}, *rows]:
        print(f"{row['name']:<{width}}  {row['status']:<6}  {row['title']}")
    return 0
