"""That an inner optimum is within its bound at a witness. It runs as a process of its own."""

import json
import os
import sys

from proofs_check.certificate import from_document
from proofs_check.certificates.bounded import PROVED, SECONDS, BoundedCertificate, Pinned
from proofs_check.proofs.document import confine
from proofs_check.proofs.steps import BeyondLimits, Claim, Refused, check, require


def claim_of(certificate: BoundedCertificate, name: str) -> Claim:
    return Claim(Pinned(certificate, name), certificate.cell)  # type: ignore[arg-type]


def judge(certificate: BoundedCertificate) -> str:
    for name in certificate.bounds:
        try:
            step = certificate.proofs[name]  # other methods would read the statement's own text
            require(step.get("method") in ("polynomial", "boxes"), "its method cannot show one")
            check(claim_of(certificate, name), step)
        except (Refused, BeyondLimits) as error:
            return f"the bound on the optimum over {name} is not proved: {error}"
    return PROVED


def run() -> None:
    with open(os.dup(1), "w", encoding="utf-8") as answer:
        confine(SECONDS)
        answer.write(judge(from_document(json.load(sys.stdin))))  # type: ignore[arg-type]
