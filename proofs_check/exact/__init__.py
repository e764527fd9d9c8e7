"""Deciding a statement at an exact point, in rationals where possible and in balls elsewhere.

Read in this order: `work`, `scalars` and `values` (the arithmetic); `entrywise`, `reductions`,
`linear`, `spectra`, `matrix_functions` and `premises` (the primitives); `polynomials` and
`identities`; `evaluation`, `membership` and `decision`. A point that those leave undecided goes on
to `radicals`, `algebra`, `degeneracy` and `close_look`.

No verdict depends on `eigenvectors` being right.
"""

from proofs_check.exact.decision import DEFAULT_BITS, Decision, Verdict, decide, why_outside
from proofs_check.exact.evaluation import approximate
from proofs_check.exact.points import Exact, Point, format_array, format_briefly
from proofs_check.exact.work import precision

__all__ = [
    "DEFAULT_BITS",
    "Decision",
    "Exact",
    "Point",
    "Verdict",
    "approximate",
    "decide",
    "format_array",
    "format_briefly",
    "precision",
    "why_outside",
]
