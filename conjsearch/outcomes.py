"""What became of a start, and of a run."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple


class PlainEnum(StrEnum):
    """A value that users see as a plain string, in files and at Python's prompt."""

    __repr__ = str.__repr__


class Ending(PlainEnum):
    """Why a command stopped working on a run."""

    FOUND = "found"  # the task has its answer
    STARTS = "starts"  # all its chunks were run
    TIME = "time"
    INTERRUPTED = "interrupted"
    FAILED = "failed"  # some chunks failed again and again
    RUNNING = "running"
    KILLED = "killed"  # never stored: the run says it is running, and no process has it


class HuntVerdict(PlainEnum):
    """Of a run or of a cell. A run has the first of these that any of its cells has."""

    REFUTED = "refuted"
    UNCONFIRMED = "unconfirmed"
    INCONCLUSIVE = "inconclusive"
    NOT_FOUND = "not-found"


class BoundStatus(PlainEnum):
    BRACKETED = "bracketed"
    BOTH_FAIL = "both-fail"
    NEITHER_FAILS = "neither-fails"
    INCONCLUSIVE = "inconclusive"  # the hunt at an end could not settle the claim there
    OUT_OF_TIME = "out-of-time"


class Status(StrEnum):
    """How one start ended. Arrays hold a status as its position in this list."""

    NO_VIOLATION = "no-violation"
    ROUNDING = "within-rounding"  # negative, but floats cannot tell it from 0
    UNCHECKED = "unchecked"  # looks like a violation, and no exact check has settled it
    REJECTED = "rejected"
    CERTIFIED = "certified"
    UNCONFIRMED = "unconfirmed"
    INFEASIBLE = "infeasible"  # never met the assumptions
    FAILED = "failed"  # the claim had no value at any point tried

    @property
    def code(self) -> int:
        return list(Status).index(self)


@dataclass(frozen=True)
class Finding:
    """A certificate, or an unconfirmed point, as the JSON document to store."""

    cell: int  # where the document's point lies: shrinking may have moved it to a smaller cell
    status: Status
    document: Mapping[str, Any]


class Lead(NamedTuple):
    """A violation whose exact check was cut short. Its start has no row, so it is run again."""

    cell: int
    rep: int
    depth: float


class Diagnosis(NamedTuple):
    """Why no start in a cell tested the claim."""

    text: str
    undefined: bool  # the claim has no value there, as against none that floats could reach
