"""Real Ray, on loopback."""

import contextlib
import importlib
import ipaddress
import os
import socket
import sys
import threading
from pathlib import Path

import psutil
import pytest

import conjsearch as cs
from conjsearch import read_run
from conjsearch.devices import Device
from conjsearch.runner import worker_pool
from conjsearch.runner.threads import ThreadWorker
from conjsearch.tasks.hunt.hunter import Hunter

VARIABLES = {"x": "vector(2)"}
CLAIM = ["--claim", "sum(x * x) >= -1", "--var", "x=vector(2)", "--strategy", "descent"]
STARTS = 200_000
BUDGET = [*CLAIM, "--starts", str(STARTS)]

# Loaded by each Python process of a run. It records every host named, and lets only loopback by.
WATCH = """
import sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.bind"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    else:
        host = arguments[0] if event.startswith(("socket.getaddr", "socket.gethostby")) else None
    if host is not None:
        with open({log!r}, "a") as log:
            print(repr(host), file=log)
        if host not in ("127.0.0.1", "::1", "localhost"):
            raise OSError("not loopback")

sys.addaudithook(watch)
"""


def alive(processes):
    def running(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if running(process)]


def home_of(processes):
    return Path(next(p for p in alive(processes) if p.name() == "raylet").environ()["HOME"])


def shadow_modules():
    """Files in the working directory, named as modules that Ray's processes or ours need."""
    for name in ("fractions", "pickle", "signal", "numpy", "jax"):
        Path(f"{name}.py").write_text(f"open({os.path.abspath('imported')!r}, 'w')")


@pytest.fixture(scope="module")
def rows_of_one_worker(tmp_path_factory):
    out = tmp_path_factory.mktemp("alone")
    options = {"variables": VARIABLES, "strategy": "descent", "starts": STARTS, "workers": 1}
    return cs.hunt(CLAIM[1], out=out, **options).table


def test_local_ray_keeps_to_loopback_survives_a_worker_and_cleans_up(
    durability, tmp_path, rows_of_one_worker
):
    log = tmp_path / "hosts"
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text(WATCH.format(log=str(log)))
    path = os.pathsep.join(filter(None, [str(site), os.getenv("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "RAY_ADDRESS": "127.0.0.1:1"}
    shadow_modules()
    with durability.Hunt([*BUDGET, "--workers", "2"], tmp_path / "run", environment) as hunt:
        hunt.wait_until(lambda _: durability.busy_workers(hunt.process.pid))[0].kill()
        processes = psutil.Process(hunt.process.pid).children(recursive=True)
        home, sockets = home_of(processes), []
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                sockets += process.net_connections()
        summary = hunt.finish()

    assert sum(each.status == psutil.CONN_LISTEN for each in sockets) >= 3
    for host in {end.ip for each in sockets for end in (each.laddr, each.raddr) if end}:
        assert ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    assert (
        {"'127.0.0.1'"} <= set(log.read_text().split()) <= {"'127.0.0.1'", "'::1'", "'localhost'"}
    )
    assert not Path("imported").exists()
    assert summary["workers"]["threads"] == 0 and summary["workers"]["ray"] >= 1
    assert read_run("run").table.equals(rows_of_one_worker)
    durability.wait_for(lambda: not alive(processes) and not home.exists())


def test_nothing_of_ray_outlives_a_killed_driver(durability, tmp_path):
    with durability.Hunt([*BUDGET, "--workers", "2"], tmp_path / "run") as hunt:
        children = psutil.Process(hunt.process.pid).children

        def has_raylet():
            # One that has only just started has its name, and no environment yet.
            with contextlib.suppress(psutil.NoSuchProcess):
                return any(p.name() == "raylet" and "HOME" in p.environ() for p in children(True))

        durability.wait_for(has_raylet)
        processes = children(recursive=True)
        home = home_of(processes)
        assert home.exists()
        hunt.process.kill()
    durability.wait_for(lambda: not alive(processes) and not home.exists())


def test_a_lost_node_loses_no_row(durability, tmp_path, rows_of_one_worker):
    shadow_modules()
    durability.with_lost_node(BUDGET, tmp_path / "run")
    assert not Path("imported").exists()
    assert read_run("run").table.equals(rows_of_one_worker)


def test_threads_hand_over_to_ray(monkeypatch, rows_of_one_worker):
    for name, value in {"THREADS_WORTH": 1, "RAY_START_SECONDS": 0, "SETTLING_SECONDS": 0}.items():
        monkeypatch.setattr(worker_pool, name, value)
    monkeypatch.setattr(worker_pool, "usable_cores", lambda: 2)
    run, on_threads, lock = ThreadWorker.run, [], threading.Lock()

    def slow_run(worker, ticket):
        """Threads would finish before Ray is up: hold them after their first chunks."""
        with lock:
            on_threads.append(ticket.chunk)
        while len(on_threads) > 2 and not (worker.retired or ticket.stopped):
            threading.Event().wait(0.05)
        return run(worker, ticket)

    monkeypatch.setattr(ThreadWorker, "run", slow_run)
    environment = dict(os.environ)
    result = cs.hunt(CLAIM[1], variables=VARIABLES, strategy="descent", starts=STARTS, time=300)
    assert result.summary["workers"]["threads"] == 2 and result.summary["workers"]["ray"] >= 1
    assert len(on_threads) <= 4
    assert result.table.equals(rows_of_one_worker)
    assert dict(os.environ) == environment


def test_a_notebooks_function_reaches_the_workers_and_its_other_files_do_not(monkeypatch):
    Path("my_gap.py").write_text("def gap(x):\n    return 1 + x @ x")
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    importlib.import_module("conjsearch.search.searcher")  # as the notebook has by now
    gap = importlib.import_module("my_gap").gap
    shadow_modules()
    socket.setdefaulttimeout(0.001)
    try:
        result = cs.hunt(gap, variables=VARIABLES, strategy="sample", starts=32, workers=2)
    finally:
        socket.setdefaulttimeout(None)
    assert result.summary["starts"] == 32
    assert not Path("imported").exists()


def test_each_gpu_gets_one_worker(monkeypatch, tmp_path):
    """The GPUs are logical: Ray deals them out, and the arithmetic stays on the CPU."""
    for module in ("conjsearch.runner.hardware", "conjsearch.runner.worker_pool"):
        monkeypatch.setattr(f"{module}.gpu_count", lambda: 2)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    on_cpu = lambda *first, starts: Hunter(*first[:3], Device.CPU, starts)  # noqa: E731
    monkeypatch.setattr("conjsearch.tasks.hunt.task.Hunter", on_cpu)

    def gap(x):
        import os
        import time

        (tmp_path / f"gpu-{os.environ['CUDA_VISIBLE_DEVICES']}-{os.getpid()}").touch()
        while len(list(tmp_path.glob("gpu-*"))) < 2:  # until the other worker has its cell
            time.sleep(0.05)
        return 1 + x @ x

    options = {"grid": {"n": [1, 2]}, "strategy": "sample", "starts": 4, "time": 300}
    result = cs.hunt(gap, variables={"x": "vector(n)"}, workers=8, device="gpu", **options)
    assert (result.summary["device"], result.summary["starts"]) == ("gpu", 8)
    assert sorted(path.name.split("-")[1] for path in tmp_path.glob("gpu-*")) == ["0", "1"]
