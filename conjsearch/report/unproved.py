"""Why a violation in floats did not become a certificate."""

from contextlib import suppress
from pathlib import Path

from conjsearch.advice.cells import telling_cells
from conjsearch.floats.structure import searched_optima
from proofs_check.errors import BadInput, printable
from proofs_check.graph import Op
from proofs_check.language import Space

_BITS = 256


def why_unproved(path: Path) -> str:
    """A sentence, without its capital and its full stop."""
    from proofs_check.certificate import read_certificate
    from proofs_check.exact.estimates import MISSING_BOUND

    with suppress(BadInput):  # it may hold floats
        stored = read_certificate(path)
        has_estimate = any(x.op is Op.ESTIMATE for x in stored.statement.program(stored.cell).nodes)
        if has_estimate and (reason := stored.decide(_BITS).reason).endswith(MISSING_BOUND):
            return printable(f"the claim fails at the best inner points found, but {reason}")
    return "a violation survives at high precision, but could not be proved"


def has_searched_optimum(space: Space) -> bool:
    return any(searched_optima(space.region(cell).nodes) for cell in telling_cells(space))
