"""What a step may cost. The solver declines one that it could not finish."""

from time import monotonic

MOST_BYTES = 3e9
_FLOPS = 3e10  # a second on one fast core, so that few steps are declined wrongly


class Unaffordable(Exception):
    """The time or the memory would not suffice."""


def afford(deadline: float, flops: float = 0, memory: float = 0) -> None:
    if monotonic() + flops / _FLOPS > deadline or memory > MOST_BYTES:
        raise Unaffordable
