"""The precision and the budget of an evaluation, and the ways in which it can end early."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from math import isqrt
from typing import Any

from flint import ctx

# Work is counted, never timed, so that the answer does not depend on a machine's speed.
# A step is roughly one multiplication of machine words.
MAX_STEPS = 5_000_000_000
MAX_STORED_BITS = 2**32
# At this precision a float eigendecomposition needs no refining.
FIRST_BITS = 64
_STEPS_PER_CALL = 100  # what Python adds to one operation on one entry
_BITS_PER_OBJECT = 768


class Undefined(Exception):
    """It is proved that a subexpression has no value."""


class Imprecise(Exception):
    """No enclosure was found at this precision."""


class Exhausted(Exception):
    """The budget of work or memory is spent."""


_flint_lock = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Hold flint's precision, which is one setting for all threads, at `bits`."""
    with _flint_lock:
        previous, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = previous


class Work:
    """One pass over a program at one precision. `steps` carries over from the last pass."""

    def __init__(self, bits: int, steps: int = 0, max_steps: int | None = None) -> None:
        self.bits = bits
        # Longer rationals give way to balls, and get their turn in a later pass.
        self.max_height = 8 * bits
        self.steps = steps
        self.max_steps = min(max_steps or MAX_STEPS, MAX_STEPS)
        self.stored_bits = 0
        # Premises that were neither proved nor disproved. Evaluation goes on as if they held,
        # and a pass that ends with any can show only that a point is outside the hypotheses.
        self.doubts: list[str] = []
        self.decompositions: dict[tuple[int, int], Any] = {}

    def cost(self, count: int, bits: int = 0, *, native: bool = False) -> int:
        """The steps for `count` multiplications, made inside flint if `native`."""
        words = max(bits, self.bits) // 64
        each = words * isqrt(words)
        return count * (each + 4 if native else 4 * each + _STEPS_PER_CALL)

    def spend(self, count: int, bits: int = 0, *, native: bool = False) -> None:
        """Pay in advance."""
        self.steps += self.cost(count, bits, native=native)
        if self.steps > self.max_steps:
            raise Exhausted("the limit on work was reached")

    def store(self, count: int, bits: int = 0) -> None:
        """Pay for keeping `count` numbers."""
        self.stored_bits += count * (2 * max(bits, self.bits) + _BITS_PER_OBJECT)
        if self.stored_bits > MAX_STORED_BITS:
            raise Exhausted("the limit on memory was reached")

    def require(self, proved: bool, disproved: bool, premise: str) -> None:
        """Record what is known of a premise, worded to follow "it needs"."""
        if disproved:
            raise Undefined(premise)
        if not proved:
            self.doubts.append(premise)


def passes(max_bits: int, max_steps: int | None = None) -> Iterator[Work]:
    """Rising precisions, with one budget."""
    work = Work(FIRST_BITS, max_steps=max_steps)
    yield work
    while work.bits < max_bits:
        work = Work(min(4 * work.bits, max_bits), work.steps, max_steps)
        yield work
