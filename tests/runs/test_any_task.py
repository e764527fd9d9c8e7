"""The runner with a task that is no hunt, on a pool that outlives it."""

import math
import os
import time

import pytest

from conjsearch.chunks import Chunk
from conjsearch.outcomes import Ending
from conjsearch.runner.driver import run_task
from conjsearch.runner.hardware import Hardware
from conjsearch.runner.task import Task
from conjsearch.runner.worker_pool import WorkerPool


class PowerSum(Task):
    """The sum of the powers of 0 to 99."""

    cells = groups = 1
    deadline, is_settled = math.inf, False

    def __init__(self, exponent):
        class Adder:  # local, so that it travels to the workers whole
            def prepare(self, group):
                pass

            def run(self, chunk, stop):
                return os.getpid(), sum(rep**exponent for rep in chunk.reps)

        self.began, self.load = time.monotonic(), lambda device: Adder()
        self.total, self.processes = 0, set()

    def plan(self, closed):
        return (Chunk(0, (0,), range(first, first + 10)) for first in range(0, 100, 10))

    def closes(self, product):
        return ()

    def record(self, done, is_late):
        self.processes.add(done.product[0])
        self.total += done.product[1]

    def record_failure(self, chunk, error):
        pass

    def tick(self, closed, workers):
        pass

    def finish(self, ending):
        self.ending = ending


@pytest.mark.parametrize("workers", [None, 2])
def test_tasks_take_turns_on_the_same_workers_and_outlive_one_that_fails(workers):
    tasks = [PowerSum(exponent) for exponent in (1, 2, 3, 1, 1)]
    with WorkerPool(Hardware(workers)) as pool:
        for task in tasks:
            run_task(task, pool)
            with pytest.raises(Exception, match="negative power"):
                broken = PowerSum(-1)
                broken.plan = lambda closed: iter([Chunk(0, (0,), range(1))])
                run_task(broken, pool)
    assert [task.total for task in tasks[:3]] == [4950, 99 * 100 * 199 // 6, 4950**2]
    assert {task.ending for task in tasks} == {Ending.STARTS}
    processes = set().union(*(task.processes for task in tasks))
    if workers:
        assert len(processes) <= workers and os.getpid() not in processes
    else:
        assert processes == {os.getpid()}
