"""Break hunts in three ways, and compare their rows with those of an unbroken hunt.

python -m experiments.benchmarks.durability
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

from conjsearch import loopback_environment, read_run

WAIT_SECONDS = 300
# Ray's own test cluster. `ray start` adds a node only if Ray may listen beyond loopback.
TWO_NODES = """
import sys
from ray.cluster_utils import Cluster

cluster = Cluster()
node = dict(num_cpus=1, num_gpus=0, resources={"TPU": 0}, object_store_memory=100 << 20)
cluster.add_node(include_dashboard=False, **node)
second = cluster.add_node(**node)
print(cluster.address, second.all_processes["raylet"][0].process.pid, flush=True)
sys.stdin.read()
"""


class Hunt:
    """`conjsearch hunt` as a process of its own."""

    def __init__(
        self, words: Sequence[str], out: Path, environment: Mapping[str, str] | None = None
    ) -> None:
        self.out = out
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "conjsearch", "hunt", *words, "--json", "--out", str(out)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            text=True,
        )

    def __enter__(self) -> Hunt:
        return self

    def __exit__(self, *_: object) -> None:
        with self.process:
            self.process.kill()

    def saved(self) -> dict[str, Any]:
        with contextlib.suppress(FileNotFoundError):
            return json.loads((self.out / "summary.json").read_text())
        return {"starts": 0}

    def wait_until(self, reached: Callable[[dict[str, Any]], Any]) -> Any:
        """Poll the saved summary until `reached` returns something true of it, and return that."""

        def look() -> Any:
            ended = self.process.poll() is not None
            if not (value := reached(self.saved())) and ended:
                raise RuntimeError(f"the hunt ended too soon: {self.process.communicate()[1]}")
            return value

        return wait_for(look)

    def seconds_to_pass(self, starts: int) -> float:
        """From the start of the process until more than this many rows are saved."""
        self.wait_until(lambda summary: summary["starts"] > starts)
        return time.monotonic() - self.started

    def finish(self) -> dict[str, Any]:
        output, errors = self.process.communicate(timeout=WAIT_SECONDS)
        if self.process.returncode:
            raise RuntimeError(f"the hunt exited with {self.process.returncode}: {errors}{output}")
        return json.loads(output)


def wait_for(condition: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + WAIT_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing happened in {WAIT_SECONDS} s")
        time.sleep(0.02)
    return value


def busy_workers(parent: int) -> list[psutil.Process]:
    """The Ray workers below a process that are in the middle of a chunk."""
    found = []
    for child in psutil.Process(parent).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found += [child] if child.cmdline()[:1] == ["ray::Actor.run"] else []
    return found


def kill_tree(pid: int) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


@contextlib.contextmanager
def two_nodes() -> Iterator[tuple[str, dict[str, str], int]]:
    """A cluster on loopback: its address, its environment, and the second node's process."""
    with tempfile.TemporaryDirectory(prefix="nodes-", dir="/tmp") as home:
        environment = loopback_environment(os.environ, Path(home)) | {"RAY_TMPDIR": home}
        environment.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        with subprocess.Popen(
            [sys.executable, "-c", TWO_NODES],
            cwd=home,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
            text=True,
        ) as host:
            try:
                assert host.stdout
                address, second = host.stdout.readline().split()
                yield address, environment, int(second)
            finally:
                kill_tree(host.pid)


def with_kills(words: Sequence[str], out: Path, delays: Sequence[float]) -> list[int]:
    """Kill the hunt after each delay, then let it end. Returns the rows saved at each kill."""
    saved = []
    for delay in delays:
        with Hunt(words, out) as hunt:
            try:
                hunt.process.wait(delay)
                break
            except subprocess.TimeoutExpired:
                hunt.process.send_signal(signal.SIGKILL)
        saved.append(len(read_run(out).table) if any(out.glob("results/*.parquet")) else 0)
    with Hunt(words, out) as hunt:
        hunt.finish()
    return saved


def with_killed_worker(words: Sequence[str], out: Path) -> None:
    with Hunt([*words, "--workers", "2"], out) as hunt:
        hunt.seconds_to_pass(0)
        hunt.wait_until(lambda _: busy_workers(hunt.process.pid))[0].kill()
        hunt.finish()


def with_lost_node(words: Sequence[str], out: Path) -> None:
    with (
        two_nodes() as (address, environment, second),
        Hunt([*words, "--address", address], out, environment) as hunt,
    ):
        hunt.wait_until(lambda _: busy_workers(second))
        kill_tree(second)
        hunt.finish()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=1000, help="per cell and scale")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0, help="of the moments of the kills")
    arguments = parser.parse_args()
    words = ["vendi-lcr", "--set", "n=3,5", "--starts", str(arguments.starts)]

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        with Hunt([*words[:-1], "1"], root / "compile") as hunt:
            hunt.finish()
        with Hunt(words, root / "unbroken") as hunt:
            first_rows = hunt.seconds_to_pass(0)
            seconds = hunt.finish()["seconds"]
        unbroken = read_run(root / "unbroken").table
        print(f"unbroken: {len(unbroken):,} rows in {seconds:.1f} s")

        # From before the folder exists to a few chunks in.
        latest = first_rows + 3 * (seconds - first_rows) / arguments.kills
        moments = random.Random(arguments.seed)
        delays = [moments.uniform(0, latest) for _ in range(arguments.kills)]
        names = ["killed worker", "lost node"]
        while delays:  # a run that ends before its kills are used up is followed by another
            names.append(name := f"kills {len(names) - 1}")
            saved = with_kills(words, root / name, delays)
            print(f"{name}: {len(saved)} struck a live hunt, with rows saved: {saved}")
            delays = delays[len(saved) :] if saved else [delay / 2 for delay in delays]
        with_killed_worker(words, root / "killed worker")
        with_lost_node(words, root / "lost node")

        same = {name: read_run(root / name).table.equals(unbroken) for name in names}
    for name, agrees in same.items():
        print(f"{name}: {'the same rows' if agrees else 'DIFFERENT ROWS'}")
    return 0 if all(same.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
