"""Which reps of a cell are done, as a few ranges."""

from collections.abc import Iterator

Spans = list[tuple[int, int]]  # disjoint half-open ranges of reps, in order


def reps_done(spans: Spans, starts: int | None) -> int:
    """How many of the reps below `starts` the spans hold."""
    return sum(max(0, min(high, starts or high) - low) for low, high in spans)


def missing(reps: range, spans: Spans) -> Iterator[range]:
    start = reps.start
    for low, high in spans:
        if low >= reps.stop:
            break
        if low > start:
            yield range(start, low)
        start = max(start, high)
    if start < reps.stop:
        yield range(start, reps.stop)


def joined(first: Spans, second: Spans) -> Spans:
    spans: Spans = []
    for low, high in sorted(first + second):
        if spans and low <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(high, spans[-1][1]))
        else:
            spans.append((low, high))
    return spans
