"""A progress bar on a terminal, for the jobs that turn out to be long."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

Step = TypeVar("Step")

_FEWEST_STEPS = 100


def with_progress(job: str, steps: Iterable[Step], costs: Sequence[int]) -> Iterator[Step]:
    if len(costs) < _FEWEST_STEPS:
        yield from steps
        return
    from tqdm import tqdm

    layout = job + " {percentage:3.0f}%|{bar}| {remaining} left"
    with tqdm(total=sum(costs), delay=2, leave=False, disable=None, bar_format=layout) as bar:
        for step, cost in zip(steps, costs, strict=True):
            yield step
            bar.update(cost)
