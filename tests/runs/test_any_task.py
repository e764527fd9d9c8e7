"""The runner with a task that is no hunt, on a pool that outlives it."""

import os
import signal
import threading
import time
from types import SimpleNamespace

import pytest

from conjsearch.chunks import Chunk
from conjsearch.outcomes import Ending
from conjsearch.runner import worker_pool
from conjsearch.runner.driver import run_task
from conjsearch.runner.hardware import Hardware
from conjsearch.runner.task import Task
from conjsearch.runner.worker_pool import WorkerPool
from proofs_check.errors import BadInput


class PowerSum(Task):
    """The sum of the powers of 0 to 99."""

    cells = groups = 1
    is_settled = False

    def __init__(self, exponent):
        class Adder:  # local, so that it travels to the workers whole
            def prepare(self, group):
                pass

            def run(self, chunk, stop):
                return os.getpid(), sum(rep**exponent for rep in chunk.reps)

        self.began, self.load = time.monotonic(), lambda device: Adder()
        self.deadline, self.total, self.processes = self.began + 200, 0, set()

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
        processes = set().union(*(task.processes for task in tasks))
        if workers:
            assert len(processes) <= workers and os.getpid() not in processes
            with pytest.raises(BadInput, match="cannot be sent"):
                run_task(unsendable(), pool)
            for process in processes:
                os.kill(process, signal.SIGKILL)
        else:
            assert processes == {os.getpid()}
        run_task(last := PowerSum(1), pool)
    assert [task.total for task in (*tasks[:3], last)] == [4950, 99 * 100 * 199 // 6, 4950**2, 4950]
    assert {task.ending for task in (*tasks, last)} == {Ending.STARTS}


def unsendable():
    task = PowerSum(1)
    task.load = lambda device, load=task.load, lock=threading.Lock(): load(device)  # noqa: B008
    return task


def test_threads_do_a_task_that_cannot_be_sent_to_a_ray_that_nobody_asked_for(monkeypatch):
    monkeypatch.setattr(worker_pool, "usable_cores", lambda: 2)
    with WorkerPool(Hardware()) as pool:
        pool._cluster = SimpleNamespace(workers=(), close=lambda: None)  # from an earlier task
        run_task(task := unsendable(), pool)
        assert task.total == 4950 and "cannot be sent" in pool.account()["ray_error"]


def test_a_task_with_nothing_to_do_is_not_credited_with_the_workers_of_the_last():
    idle = PowerSum(1)
    idle.plan = lambda closed: iter(())
    with WorkerPool(Hardware(1)) as pool:
        run_task(PowerSum(1), pool)
        run_task(idle, pool)
        assert (idle.ending, pool.account()["threads"]) == (Ending.STARTS, 0)
