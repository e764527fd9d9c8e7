"""`verify`: the checker's own command, which here also tries a claim's other reading."""

import argparse

from proofs_check.cli import verify
from proofs_check.cli.verify import register

__all__ = ["register", "run"]


def run(arguments: argparse.Namespace) -> int:
    from conjsearch.advice import reading_note

    return verify.run(arguments, reading_note)
