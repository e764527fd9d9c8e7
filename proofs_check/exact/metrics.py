"""Membership of the metrics, given a symmetric matrix with a zero diagonal."""

import numpy as np

from proofs_check.domains import C, Domain
from proofs_check.exact.scalars import ZERO
from proofs_check.exact.values import Value, common_height, to_matrix
from proofs_check.exact.work import Work


def _is_metric(work: Work, domain: Domain, value: Value) -> bool:
    d, n = value.re, len(value.re)
    if value.im is not None or not (d[~np.eye(n, dtype=bool)] > ZERO).all():
        return False
    if (height := common_height(work, value.numbers(), work.max_height)) <= work.max_height:
        # Over a common denominator the entries are integers, and often fit a machine's words.
        integers = [int(x) for x in to_matrix(d).numer_denom()[0].entries()]
        short = max(map(abs, integers)) < 2**62
        d = np.array(integers, dtype=np.int64 if short else object).reshape(n, n)
        work.spend(n**3, 0 if short else height, native=short)
    else:
        work.spend(2 * n**3, 2 * value.height)
    return all((d <= d[:, [k]] + d[k]).all() for k in range(n))


CHECKS = {C.METRIC: _is_metric}
