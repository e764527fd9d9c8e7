"""Scheduling, with workers that only pretend to be on Ray."""

import threading
import time
from types import SimpleNamespace

from conjsearch.outcomes import Status
from conjsearch.runs import board as scheduling
from conjsearch.runs.board import Board, Done, Failure, LostBlamelessly, Task, WorkerLost
from conjsearch.work import Chunk


class Worker:
    width = 1

    def __init__(self, act=lambda attempt: time.sleep(0.001), remote=True):
        self.remote, self.retired, self.compiled = remote, False, set()
        self.act, self.ran, self.interrupted = act, [], threading.Event()

    def prepare(self, group):
        pass

    def run(self, attempt):
        self.ran.append(attempt.task.order)
        self.act(attempt)
        return SimpleNamespace(chunk=attempt.chunk, findings=())

    def interrupt(self, attempt):
        self.interrupted.set()


def make_board(count, groups=1):
    tasks = (Task(i, Chunk(i % groups, (i % groups,), range(i, i + 1))) for i in range(count))
    return Board(tasks, groups, Status.CERTIFIED, False, set())


def start(board, worker):
    threading.Thread(target=board.serve, args=(worker,), daemon=True).start()


def drain(board, *workers):
    for worker in workers:
        start(board, worker)
    events = []
    while not board.finished:
        if event := board.events.get(timeout=30):
            events.append(event)
            board.recorded()
    board.close()
    done = sorted(event.order for event in events if isinstance(event, Done))
    return done, [event for event in events if isinstance(event, Failure)]


def test_workers_seldom_compile_a_shape_that_another_has():
    workers = [Worker() for _ in range(8)]
    board = make_board(100_000, groups=8)
    for worker in workers:
        start(board, worker)
    for _ in range(800):
        board.events.get(timeout=30)
        board.recorded()
    board.close()
    assert sum(len(worker.compiled) for worker in workers) <= 32  # 64 without placement


def test_a_thread_does_not_wait_for_a_compilation_while_there_is_other_work():
    board = make_board(6, groups=2)
    compiling, others_done = threading.Event(), threading.Event()
    slow = Worker(remote=False)
    slow.prepare = lambda group: (compiling.set(), others_done.wait(30))
    fast = Worker(lambda attempt: attempt.task.order == 5 and others_done.set(), remote=False)
    start(board, slow)
    compiling.wait(30)
    assert drain(board, fast) == (list(range(6)), [])
    assert fast.ran[:3] == [1, 3, 5]


def test_workers_do_not_run_far_ahead_of_the_driver():
    board, worker = make_board(1000), Worker(lambda attempt: None)
    start(board, worker)
    time.sleep(0.2)
    assert len(worker.ran) < 20
    assert drain(board)[0] == list(range(1000))


def test_a_straggler_is_overtaken_and_counted_once(monkeypatch):
    monkeypatch.setattr(scheduling, "STRAGGLER_SECONDS", 0.05)
    board, began = make_board(10), threading.Event()
    stuck = Worker(lambda attempt: (began.set(), stuck.interrupted.wait(60)))
    start(board, stuck)
    began.wait(30)
    healthy = Worker()
    assert drain(board, healthy) == (list(range(10)), [])
    assert healthy.ran[-1] == stuck.ran[0] == 0
    assert stuck.interrupted.is_set()


def test_a_chunk_that_kills_its_workers_is_recorded_while_the_rest_go_on():
    def poison(attempt):
        if attempt.task.order == 2:
            raise WorkerLost("killed")

    workers = [Worker(poison) for _ in range(4)]
    done, failures = drain(make_board(6), *workers)
    assert done == [0, 1, 3, 4, 5]
    assert [failure.chunk.reps for failure in failures] == [range(2, 3)]
    assert sum(worker.ran.count(2) for worker in workers) == scheduling.ATTEMPTS


def test_a_wide_worker_runs_neighbouring_tasks_as_one_and_gives_them_back_if_lost(monkeypatch):
    monkeypatch.setattr(scheduling, "LOOKAHEAD_SECONDS", 60)

    def tasks():
        return (Task(i, Chunk(i % 2, (i % 2,), range(i // 2, i // 2 + 1))) for i in range(12))

    def lost(attempt):
        joined.append(attempt.chunk)
        raise LostBlamelessly

    joined, board = [], Board(tasks(), 2, Status.CERTIFIED, False, set())
    wide = Worker(lost, remote=False)
    wide.width = 4
    board.serve(wide)
    assert joined == [Chunk(0, (0,), range(4))]
    assert drain(board, Worker()) == (list(range(12)), [])

    wide.act = lambda attempt: None
    assert drain(Board(tasks(), 2, Status.CERTIFIED, False, set()), wide) == ([0, 1, 8, 9], [])


def test_workers_that_were_already_dead_do_not_count_against_a_chunk():
    def dead(attempt):
        raise LostBlamelessly

    board = make_board(1)
    for _ in range(2 * scheduling.ATTEMPTS):
        board.serve(Worker(dead))
    assert drain(board, Worker()) == ([0], [])
