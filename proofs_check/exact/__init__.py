"""Deciding a statement at an exact point, in rationals where possible and in balls elsewhere.

Read `work`, `scalars` and `values` (the arithmetic), `table` and the files that it names (the
primitives), and then `evaluation`, `membership` and `decision`. A doubt or a tie calls for
`identities`, and what they leave undecided gets a `close_look`.

No verdict depends on `eigenvectors` being right.
"""

# ruff: noqa: F401
from proofs_check.exact.decision import DEFAULT_BITS, Decision, Verdict, decide
from proofs_check.exact.values import Exact, Point
from proofs_check.exact.work import precision
