"""Proofs for the bounds of a certificate, sought in a process that can be stopped."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pkgutil import resolve_name
from time import monotonic
from typing import IO, Any, cast

from conjsearch.provers import NoProof
from conjsearch.runner import janitor
from proofs_check.certificate import from_document
from proofs_check.certificates.bounded import BoundedCertificate

_TICK_SECONDS = 0.05
_START_SECONDS = 3.0  # for imports, on a busy machine


def first_proved(
    offers: Sequence[BoundedCertificate], seconds: float, stop: Callable[[], bool]
) -> dict[str, Any] | None:
    """The document of the first whose bounds the provers show in time."""
    text = json.dumps([offer.document for offer in offers]).encode()
    with janitor.start(__name__, [str(seconds)], stdout=subprocess.PIPE) as child:
        try:
            cast(IO[bytes], child.stdin).write(text)
            while not stop():
                with suppress(subprocess.TimeoutExpired):
                    answer, _ = child.communicate(timeout=_TICK_SECONDS)
                    return json.loads(answer) if answer.endswith(b"\n") else None
        finally:
            child.kill()
    return None


def proved(offer: BoundedCertificate, deadline: float) -> BoundedCertificate:
    """With a step for each bound, or it raises `NoProof`."""
    from proofs_check.proofs.bounds import claim_of
    from proofs_check.proofs.steps import BeyondLimits, Refused

    proofs = {}
    for name in offer.bounds:
        for method, share in ("polynomial", 0.7), ("boxes", 1):
            prove = resolve_name(f"conjsearch.provers.{method}.prover:prove")
            with suppress(NoProof, Refused, BeyondLimits):
                now = monotonic()
                proofs[name] = prove(claim_of(offer, name), now + share * (deadline - now))
                break
        else:
            raise NoProof(f"no method bounds the optimum over {name}")
    return replace(offer, proofs=proofs)


def _serve(seconds: float) -> None:
    from proofs_check.proofs.document import confine

    with open(os.dup(1), "w") as answer:
        confine(seconds + _START_SECONDS)
        offers: list[Any] = [*map(from_document, json.load(sys.stdin))]
        deadline = monotonic() + seconds
        for offer in offers:
            with suppress(NoProof):
                now, share = monotonic(), 1 if offer is offers[-1] else 0.6
                document = proved(offer, now + share * (deadline - now)).document
                print(json.dumps(document), file=answer)
                return


if __name__ == "__main__":
    _serve(float(sys.argv[1]))
