"""Reading the proofs from their text. Nothing here is trusted: `checker` judges what comes out.

A paragraph is a proof: a title, then its orders and hypotheses, then a line for each step. An
indented line continues the one above. A step is `name(indices): claim`, and one of these reasons:

    by FORMULA
    by rule NAME at FORMULA; ... since FORMULA; ...    for its placeholders, then its premises
    by cases NAME; ...
"""

import re
from pathlib import Path

from proofs_check.paper.checker import Cases, Cite, Proof, Step


def _read(file: str) -> tuple[Proof, ...]:
    text = Path(__file__).with_name(file).read_text(encoding="utf-8")
    text = re.sub(r"\n +", " ", re.sub(r"(?m)^#.*\n", "", text))
    return tuple(map(_proof, text.strip().split("\n\n")))


def _proof(paragraph: str) -> Proof:
    title, scope, *steps = paragraph.splitlines()
    orders, hypotheses = scope.removeprefix("For q in ").split(", if Z is ")
    return Proof(title, tuple(hypotheses.split(", ")), tuple(map(_step, steps)), orders)


def _step(line: str) -> Step:
    head, claim, reason = re.split(": | by ", line)
    if cited := re.fullmatch(r"rule (\w+) at (.+) since (.+)", reason):
        given, premises = (tuple(cited[group].split("; ")) for group in (2, 3))
        return Step(head, claim, Cite(cited[1], given, premises))
    if cases := re.fullmatch("cases (.+)", reason):
        return Step(head, claim, Cases(tuple(cases[1].split("; "))))
    return Step(head, claim, reason)


LEMMAS = _read("lemmas.txt")
PROOFS = LEMMAS + _read("theorems.txt")
