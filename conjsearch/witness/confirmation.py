"""Deciding float candidates exactly."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjsearch.witness.arrays import without_tiny
from conjsearch.witness.lattices import FINEST, Decimals, Farey, Multiples
from conjsearch.witness.shrinking import shrink
from conjsearch.witness.snapping import Draft, drafts_of, faithful_drafts, snap_point
from conjsearch.witness.trials import QUICK_BITS, Floats, fingerprint
from conjsearch.work import Finding, Status
from proofs_check.certificate import from_document, to_document
from proofs_check.exact import Decision, Point, Verdict, decide
from proofs_check.graph import Program
from proofs_check.language import Cell, Statement

# Below this share of the largest, an entry or a pivot may be what floats made of an exact 0.
TINY = 1e-14
# A candidate that approaches a simple set with no interior can be rounded onto it. And a point
# that is too long to decide at full accuracy may be decided with fewer digits.
COARSE = (Decimals(12), Multiples(10**24), Farey(999), Multiples(12), Multiples(2), Multiples(1))


@dataclass(frozen=True)
class Outcome:
    statuses: tuple[Status, ...]  # one for each candidate
    finding: Finding | None


def confirm(
    statement: Statement,
    cell: Cell,
    points: Sequence[Floats],
    stop: Callable[[], bool],
    *,
    move: bool,
    simplify: bool = True,
    on_certified: Callable[[Finding], None] | None = None,
) -> Outcome:
    """Check float candidates in order until one is certified, and shrink that one.

    With `move`, the witness may end in a smaller cell. Once `stop()` is true no further candidate
    is checked, and a certified one is returned as simple as it has become. `on_certified` is given
    the first certificate before shrinking begins.
    """
    program = statement.program(cell)
    statuses = [Status.UNCHECKED] * len(points)
    finding = None
    with np.errstate(all="ignore"):
        for position, floats in enumerate(points):
            if stop():
                break
            statuses[position], point, decision = _examine(program, floats, stop)
            if point is None or decision is None:
                continue
            if statuses[position] is Status.CERTIFIED:
                if certified := _certify(statement, cell, point):
                    if on_certified:
                        on_certified(certified)
                    if simplify:
                        spares = points[position + 1 :]
                        simplest = shrink(statement, cell, point, decision, spares, stop, move=move)
                        certified = _certify(statement, *simplest) or certified
                    return Outcome(tuple(statuses), certified)
                statuses[position] = Status.UNCONFIRMED
            document = to_document(statement, cell, point)
            finding = finding or Finding(statement.cells.index(cell), Status.UNCONFIRMED, document)
    return Outcome(tuple(statuses), finding)


def float_document(statement: Statement, cell: Cell, point: Floats) -> dict[str, Any]:
    """The record of a point that only floats have judged. `verify` does not accept it."""

    def listed(array: np.ndarray) -> Any:
        if np.iscomplexobj(array):
            return {"re": array.real.tolist(), "im": array.imag.tolist()}
        return array.tolist()

    return {
        "format": 1,
        "note": "Not a certificate: the gap is a JAX function, evaluated in floating point only.",
        "variables": statement.mapping["variables"],
        "parameters": dict(cell.parameters),
        "float_point": {name: listed(np.asarray(array)) for name, array in point.items()},
    }


def _examine(
    program: Program, floats: Floats, stop: Callable[[], bool]
) -> tuple[Status, Point | None, Decision | None]:
    """One candidate's status, with the exact point that earned it unless it is rejected."""
    result: tuple[Status, Point | None, Decision | None] = Status.REJECTED, None, None
    if not all(np.isfinite(array).all() for array in floats.values()):
        return result
    seen = set()
    on_an_edge = program.claim.strict  # equality refutes a strict claim
    for attempt, drafts in enumerate(_readings(program, floats)):
        if attempt >= 2 and not on_an_edge:
            break
        if attempt and stop():
            return result if result[1] else (Status.UNCHECKED, None, None)
        point = snap_point(drafts)
        on_an_edge |= point is None
        if point is None or fingerprint(point) in seen:
            continue
        seen.add(fingerprint(point))
        decision = decide(program, point, max_bits=QUICK_BITS)
        if attempt < 2 and _wants_precision(decision):
            decision = decide(program, point)
        if decision.verdict is Verdict.VIOLATED:
            return Status.CERTIFIED, point, decision
        if decision.looks_violated and attempt < 2 and result[1] is None:
            result = Status.UNCONFIRMED, point, decision
        on_an_edge |= decision.looks_violated or decision.verdict is Verdict.OUTSIDE
    return result


def _wants_precision(decision: Decision) -> bool:
    """A tie to 40 digits is no violation that floats could have seen, so it is left at that."""
    if decision.verdict is not Verdict.UNDECIDED:
        return False
    if decision.looks_violated or decision.margin is None or decision.gap is None:
        return True
    return abs(decision.margin) > 1e-40 and abs(decision.gap) > 1e-60


def _readings(program: Program, floats: Floats) -> Iterator[dict[str, Draft]]:
    """The exact points that a candidate may stand for: two to full accuracy, then coarse ones."""
    yield faithful_drafts(program.domains, floats)
    other = {}
    for name, domain in program.domains.items():
        array = np.asarray(floats[name])
        entrywise = Draft.of(domain, array, FINEST)
        factored = Draft.of(domain, array, FINEST, factored=True)
        cleaned = Draft.of(domain, without_tiny(array, TINY), FINEST, factored=True, cutoff=TINY)
        if np.count_nonzero(cleaned.coordinates) < np.count_nonzero(factored.coordinates) and (
            cleaned.singular or not cleaned.factored
        ):
            other[name] = cleaned
        else:
            other[name] = entrywise
    yield other
    for lattice in COARSE:
        yield drafts_of(program.domains, floats, lattice)


def _certify(statement: Statement, cell: Cell, point: Point) -> Finding | None:
    """The finding, if its document survives storage and the very check that `verify` makes."""
    try:
        document = to_document(statement, cell, point)
        stored = from_document(json.loads(json.dumps(document)))
    except ValueError:  # a number longer than a certificate may hold
        return None
    decision = decide(stored.statement.program(stored.cell), stored.point)
    if decision.verdict is not Verdict.VIOLATED:
        return None
    return Finding(statement.cells.index(cell), Status.CERTIFIED, document)
