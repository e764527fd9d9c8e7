"""The graphs of a witness, in the forms that other programs read."""

from typing import Any

import numpy as np

from proofs_check.certificate import Certificate
from proofs_check.certificates.discrete import edges_of
from proofs_check.domains import C, Domain


def holds_graphs(domain: Domain) -> bool:
    return domain.is_discrete and C.ZERO_DIAGONAL in domain.constraints


def graph6(matrix: np.ndarray) -> str:
    """Written here, since loading NetworkX would add to the time of a hunt."""
    n = len(matrix)
    size = [n] if n < 63 else [63, n >> 12, n >> 6 & 63, n & 63]
    bits = matrix[np.tril_indices(n, -1)].astype(int)
    sextets = np.pad(bits, (0, -len(bits) % 6)).reshape(-1, 6) @ [32, 16, 8, 4, 2, 1]
    return "".join(chr(63 + code) for code in [*size, *sextets])


def graph_records(certificate: Certificate) -> dict[str, dict[str, Any]]:
    """For JSON, under names such as `G` and `H[0]`."""
    records = {}
    for name, domain in certificate.statement.program(certificate.cell).domains.items():
        for index in np.ndindex(domain.shape[:-2]) if holds_graphs(domain) else ():
            matrix = certificate.point[name].re[index]
            record = {"vertices": len(matrix), "edges": edges_of(matrix), "graph6": graph6(matrix)}
            records[f"{name}{list(index) or ''}"] = record
    return records
