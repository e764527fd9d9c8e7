"""Membership of a set that is given a `rank`."""

from proofs_check.domains import Constraint, Domain
from proofs_check.exact.spectra import LARGE, rank
from proofs_check.exact.values import Value
from proofs_check.exact.work import Work


def proves_psd_and_rank(work: Work, domain: Domain, value: Value) -> bool:
    """One proof serves for both, which halves the work on a large matrix."""
    if domain.rank is None or Constraint.PSD not in domain.constraints or value.shape[-1] < LARGE:
        return False
    from proofs_check.exact.shortcuts import proves_semidefinite

    most = domain.rank * (1 if value.im is None else 2)
    proofs = (proves_semidefinite(work, x.embedded(), most) for x in value.matrices())
    return value.equals(value.adjoint()) and all(proofs)


def has_rank(work: Work, value: Value, most: int) -> bool:
    if min((matrix := value.embedded()).shape) >= LARGE:
        from proofs_check.exact.shortcuts import spanning_columns

        columns = spanning_columns(work, matrix)
        if columns is not None and len(columns) <= most * (1 if value.im is None else 2):
            return True
    return rank(work, value) <= most
