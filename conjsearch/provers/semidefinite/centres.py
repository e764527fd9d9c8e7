"""Solutions in floats, from Clarabel and HiGHS."""

from time import monotonic
from typing import Any, NamedTuple

import clarabel
import numpy as np
from scipy import sparse

from conjsearch.provers.semidefinite.scaling import pack, unpack

FLOPS = 5e9  # a second, of Clarabel's factorisation
ITERATIONS = 12
MEMORY = 3e9


class Centre(NamedTuple):
    """The solution X, with eigenvalues of mean 1, whose least eigenvalue is greatest.

    Z >= 0 is a combination of the equations plus `least` times the identity. So if `least` is 0,
    every solution vanishes on the range of Z.
    """

    least: float
    primal: list[np.ndarray]
    dual: list[np.ndarray]


def centre(matrix: sparse.csr_array, sizes: list[int], deadline: float) -> Centre | None:
    """None if there is clearly no solution, or if time or memory would not suffice."""
    count, length = matrix.shape
    widths = np.array([n * (n + 1) / 2 for n in sizes])
    flops = (widths**3).sum() / 3
    if ITERATIONS * flops / FLOPS > deadline - monotonic() or 60 * (widths**2).sum() > MEMORY:
        return None
    identity = pack([np.eye(n) for n in sizes])
    span = sparse.hstack([matrix.T, identity[:, None]])
    constraints = sparse.vstack([(identity @ span)[None] / sum(sizes), -span], format="csc")
    cones = [clarabel.PSDTriangleConeT(n) if n > 1 else clarabel.NonnegativeConeT(1) for n in sizes]
    settings = clarabel.DefaultSettings()
    settings.verbose = settings.chordal_decomposition_enable = False
    settings.max_threads = 1
    settings.time_limit = max(deadline - monotonic(), 0)
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-12
    solver = clarabel.DefaultSolver(
        sparse.csc_array((count + 1, count + 1)),
        np.r_[np.zeros(count), 1.0],
        constraints,
        np.r_[1.0, np.zeros(length)],
        [clarabel.ZeroConeT(1), *cones],
        settings,
    )
    solver.set_termination_callback(_sign_is_clear)
    solution = solver.solve()
    least = solution.x[-1]
    if "Infeasible" in str(solution.status) or not least > -1e-6 or monotonic() > deadline:
        return None
    primal = np.array(solution.z[1:]) * sum(sizes) - solution.z[0] * identity
    return Centre(least, unpack(primal, sizes), unpack(np.array(solution.s[1:]), sizes))


def _sign_is_clear(info: Any) -> bool:
    error = max(info.gap_abs, 100 * info.res_primal, 100 * info.res_dual)
    return bool(error < 0.1 * abs(info.cost_primal) and abs(info.cost_primal) > 1e-5)


def linear_solution(matrix: sparse.csr_array, target: bool, deadline: float) -> np.ndarray | None:
    """For blocks of size 1: a vertex whose last unknown is 1, or else one of greatest support."""
    import highspy  # only these problems pay for it

    count, length = matrix.shape
    lower, upper, cost = np.zeros(length), np.full(length, np.inf), np.ones(length)
    if target:
        lower[-1] = upper[-1] = 1
    else:  # each unknown is the sum of two, and the second is rewarded up to 1
        matrix = sparse.hstack([matrix, matrix], format="csr")
        lower, upper, cost = np.r_[lower, lower], np.r_[upper, cost], np.r_[lower, -cost]
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 1)
    solver.setOptionValue("time_limit", max(deadline - monotonic(), 0.0))
    solver.addVars(len(cost), lower, upper)
    solver.changeColsCost(len(cost), np.arange(len(cost)), cost)
    zeros = np.zeros(count)
    solver.addRows(count, zeros, zeros, matrix.nnz, matrix.indptr[:-1], matrix.indices, matrix.data)
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    return np.reshape(solver.getSolution().col_value, (-1, length)).sum(axis=0)
