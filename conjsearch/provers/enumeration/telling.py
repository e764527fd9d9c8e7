"""An enumeration, in words."""

import math

from conjsearch.provers.passages import Passage
from proofs_check.exact.enumeration import members
from proofs_check.proofs.steps import Claim, Step

_HOW = "in rational arithmetic, with rigorous enclosures for irrational numbers"


def tell(claim: Claim, step: Step) -> Passage:
    program, names = claim.program, [*dict.fromkeys(step["variables"])]
    if not names:
        return [[f"No variable affects the claim. Its two sides were compared {_HOW}."]]
    count = math.prod(len(members(program.domains[name])) for name in names)
    met = " and the assumptions are met" * bool(program.assumptions)
    subject = f"{names[0]} takes" if len(names) == 1 else f"({', '.join(names)}) takes"
    return [
        [
            f"By exhaustion. The variable {subject} {count:,} value{'s' * (count != 1)}. Each was "
            f"tried {_HOW}. The claim is true wherever it has a value{met}."
        ]
    ]
