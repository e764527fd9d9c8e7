"""`verify`: the checker's own command, here with advice and a claim's other reading."""

import argparse
from typing import Any

from proofs_check.cli import verify
from proofs_check.cli.verify import register

__all__ = ["register", "run"]


def run(arguments: argparse.Namespace) -> int:
    from conjsearch.statements.parsing import parse_statement

    return verify.run(arguments, parse_statement, _remark)


def _remark(certificate: Any) -> str:
    from conjsearch.advice.matrix_reading import on_certificate

    return on_certificate(certificate)
