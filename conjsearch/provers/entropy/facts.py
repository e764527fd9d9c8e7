"""The known inequalities between the entropies of some variables. A set of those is a bit mask."""

from collections.abc import Hashable, Iterator
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple


class KnownFact(NamedTuple):
    """A term of the proof, less its weight."""

    by: str
    sets: tuple[Any, ...]  # masks, but for a copy, where the order counts: tuples of variables
    vector: dict[Hashable, Any]  # what is >= 0: masks and constants, each with its coefficient


class Copy(NamedTuple):
    """New variables, numbered from `first`, that go with `over` as those in `of` do."""

    first: int
    of: int
    over: int

    @property
    def end(self) -> int:
        return self.first + self.of.bit_count()

    @property
    def new(self) -> int:
        return (1 << self.end) - (1 << self.first)

    @property
    def apart(self) -> int:
        return (1 << self.first) - 1 - self.of - self.over


def members(mask: int) -> list[int]:
    return [i for i in range(mask.bit_length()) if mask >> i & 1]


def subsets(mask: int) -> Iterator[int]:
    subset = 0
    while True:
        yield subset
        if not (subset := (subset - mask) & mask):
            return


def _vector(added: tuple[int, ...], taken: tuple[int, ...]) -> dict[Hashable, Any]:
    counts = {x: added.count(x) - taken.count(x) for x in added + taken if x}
    return {x: count for x, count in counts.items() if count}


def submodularity(a: int, b: int, c: int) -> KnownFact:
    return KnownFact("submodularity", (a, b, c), _vector((a | c, b | c), (a | b | c, c)))


@cache
def elemental(count: int, is_quantum: bool) -> list[KnownFact]:
    """Those from which the other instances follow."""
    everything, singles = (1 << count) - 1, [1 << i for i in range(count)]
    pairs = combinations(singles, 2)
    facts = [submodularity(a, b, c) for a, b in pairs for c in subsets(everything - a - b)]
    if not is_quantum:
        return facts + [submodularity(a, a, everything - a) for a in singles]
    for c in singles:
        for a in subsets(everything - c):
            if a <= (b := everything - c - a):
                facts.append(
                    KnownFact("weak monotonicity", (a, b, c), _vector((a | c, b | c), (a, b)))
                )
    return facts


def of_copy(copy: Copy, independence: str) -> Iterator[KnownFact]:
    given = submodularity(copy.new, copy.of | copy.apart, copy.over).vector
    yield KnownFact(independence, (), {x: -c for x, c in given.items()})
    image = dict(zip(members(copy.of), members(copy.new), strict=True))
    for old in subsets(copy.of | copy.over):
        if old & copy.of:
            both = tuple(members(old)), tuple(image.get(i, i) for i in members(old))
            new = sum(1 << i for i in both[1])
            yield KnownFact("copy", both, {old: 1, new: -1})
            yield KnownFact("copy", both[::-1], {old: -1, new: 1})


def possible_copies(count: int, most: int) -> list[Copy]:
    """Of one or two variables. Shannon's inequalities already allow a copy over one variable."""
    everything = (1 << count) - 1
    return [
        Copy(count, of, over)
        for size in range(1, min(2, most - count) + 1)
        for of in subsets(everything)
        if of.bit_count() == size
        for over in subsets(everything - of)
        if 2 <= over.bit_count() <= count - 2
    ]


def chained(terms: list[tuple[KnownFact, Any]]) -> list[tuple[KnownFact, Any]]:
    """The same sum in fewer terms, by I(a; b | c) + I(a; d | b, c) = I(a; b, d | c)."""
    others = [term for term in terms if term[0].by != "submodularity"]
    left = [(*fact.sets, weight) for fact, weight in terms if fact.by == "submodularity"]
    while True:
        places = {}
        for k, (a, b, c, weight) in enumerate(left):
            places[a, c, weight], places[b, c, weight] = (k, b), (k, a)
        joined, taken = [], set[int]()
        for k, (x, y, c, weight) in enumerate(left):
            for a, b in ((x, y), (y, x)):
                other, d = places.get((a, b | c, weight), (k, 0))
                if other != k and not taken & {k, other}:
                    joined.append((a, b | d, c, weight))
                    taken |= {k, other}
        if not joined:
            return [(submodularity(a, b, c), weight) for a, b, c, weight in sorted(left)] + others
        left = joined + [term for k, term in enumerate(left) if k not in taken]
