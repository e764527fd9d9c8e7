"""A claim holds in a cell where no point counts, and a proof of that must not pass for more."""

from contextlib import suppress
from time import monotonic

from conjsearch.provers.attempts import Commission
from conjsearch.provers.first_look import Sight
from conjsearch.provers.team import Headway, ProverTeam
from proofs_check.errors import BadInput
from proofs_check.language import Statement

_SECONDS = 2.0


def examine(commission: Commission, headway: Headway) -> None:
    """Where no point has been seen to count, try to prove that none does. Notes it in `headway`."""
    statement = commission.statement
    harmless = {Sight.HOLDS} if statement.outline.assume else {Sight.HOLDS, Sight.NO_POINT, None}
    proofs = [p for p in headway.proofs if headway.sights.get(p.cell) not in harmless]
    if not (cells := sorted({cell for proof in proofs for cell in proof.cells})):
        return
    absurdity = Headway()
    with suppress(BadInput):
        absurd = Statement(statement.mapping | {"claim": f"({statement.claim}\n) and 1 <= 0"})
        deadline = min(monotonic() + _SECONDS, commission.deadline + 0.5)
        absurdity = ProverTeam(Commission(absurd, deadline, commission.cores, cells=cells)).finish()
    seen = {c for c, sight in absurdity.sights.items() if sight in (Sight.HOLDS, Sight.FAILS)}
    headway.empty = absurdity.proved & headway.proved
    unseen = {cell for proof in proofs if seen.isdisjoint(proof.cells) for cell in proof.cells}
    headway.perhaps_empty = frozenset(unseen) - headway.empty
