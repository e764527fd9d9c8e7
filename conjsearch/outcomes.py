"""What became of a start."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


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
