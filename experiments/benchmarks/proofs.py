"""How many true statements does `prove` prove, beside other provers with the same time?

python -m experiments.benchmarks.proofs --peers-python PEERS/bin/python

Each tool is timed as a whole process, and an answer after `--time` does not count. Ours counts only
if `proofs_check` accepts its proofs, and a peer is taken at its word. A peer is asked for the one
cell in the grid, in coordinates, where `prove` may prove every size. Peers that are not installed
are left out. They are no dependencies of the project, so give them an environment of their own:

    pip install triples z3-solver python-flint ortools lark-parser pylatexenc matplotlib
    pip install --no-deps psitip

`provable/` was in view while the provers were written. `olympiad/` is held out: tune nothing on it.
It was drawn from Cirtoaje's Mathematical Inequalities, as listed in the benchmarks of
ForeverHaibara/Triple-SOS, which is the source of `triples`. The books were not read.

- The population is the 839 triples (volume, chapter, number), in ascending order, with numbers from
  1 to 111 in (1, 2), 127 in (1, 3), 191 in (2, 1), 108 in (2, 2), 184 in (3, 1) and 118 in (3, 2).
- `random.Random(2027)` shuffled it, and then gave each problem in turn a `random()` u. Of a problem
  with k parts, part floor(k u) + 1 was taken.
- The first 40 that could be stated are here, and the next 80 served for tuning. Six were passed
  over on the way to the 40, since the list leaves them blank, as it does those for a general n:
  (2, 2, 93), (1, 2, 110), (1, 3, 122), (3, 2, 116), (3, 2, 98) and (2, 2, 94).
- Each was tried at 30,000 random points. One was false as listed, and its `source` gives the
  repair. As in the list, no claim is strict, even where the book's may be.
"""

import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from experiments.benchmarks.timing import machine, print_table

HERE = Path(__file__).parent
PEERS = {"triples": "triples", "z3": "z3-solver", "psitip": "psitip"}  # and their distributions
TOOLS = ["conjsearch", *PEERS]
GRACE_SECONDS = 2  # for a tool to stop by itself and say why
CHECK_SECONDS = 120
UNTRANSLATABLE = 4  # the exit status of peers.scripts


class Ended(NamedTuple):
    status: int | None  # None if it was stopped
    seconds: float
    cpu_seconds: float
    output: str
    last_error: str


class Attempt(NamedTuple):
    outcome: str  # proved, no proof, out of time, refused, failed, not asked, too large to ask
    seconds: float = 0
    cpu_seconds: float = 0
    detail: str = ""


def run(command: Sequence[object], limit: float) -> Ended:
    def cpu() -> float:
        return os.times().children_user + os.times().children_system

    began, cpu_before = time.perf_counter(), cpu()
    with subprocess.Popen(
        [*map(str, command)],
        cwd=HERE.parents[1],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=limit)
            status = process.returncode
        except subprocess.TimeoutExpired:
            output, errors, status = "", "", None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    last_error = errors.strip().rpartition("\n")[2]
    return Ended(status, time.perf_counter() - began, cpu() - cpu_before, output, last_error)


def judge(ended: Ended, outcome: str, seconds: float, detail: str = "") -> Attempt:
    outcome = "out of time" if ended.seconds > seconds else outcome
    detail = "" if outcome == "proved" else detail or ended.last_error
    return Attempt(outcome, round(ended.seconds, 3), round(ended.cpu_seconds, 2), detail)


def try_ours(statement: Path, seconds: float, folder: Path) -> Attempt:
    out = folder / "run"
    arguments = ["prove", statement, "--time", seconds, "--out", out, "--json"]
    ended = run([sys.executable, "-m", "conjsearch", *arguments], seconds + GRACE_SECONDS)
    if ended.status == 4:
        return judge(ended, "no proof", seconds, " ".join(ended.output.split()))
    if ended.status != 0:
        return judge(ended, "failed", seconds)
    summary = json.loads(ended.output)
    if summary["verdict"] != "proved" or not summary["proofs"]:
        return judge(ended, "failed", seconds, "status 0 with no proof")
    for proof in summary["proofs"]:
        check = run([sys.executable, "-m", "proofs_check", "prove", out / proof], CHECK_SECONDS)
        if check.status != 0:
            return judge(ended, "refused", seconds, check.last_error or check.output)
    return judge(ended, "proved", seconds)


def try_peer(peer: str, python: str, statement: Path, seconds: float, folder: Path) -> Attempt:
    writer = [python, "-m", "experiments.benchmarks.peers.scripts", peer, statement, seconds]
    written = run(writer, max(seconds, 20))
    if written.status is None:
        return Attempt("too large to ask")
    if written.status == UNTRANSLATABLE:
        return Attempt("not asked", detail=written.last_error)
    if written.status != 0:  # a fault of ours must not pass for the peer's
        raise RuntimeError(f"{statement} was not translated for {peer}: {written.last_error}")
    script = folder / "script.py"
    script.write_text(written.output, encoding="utf-8")
    ended = run([python, script], seconds + GRACE_SECONDS)
    if ended.status != 0:
        return judge(ended, "failed", seconds)
    return judge(ended, "proved" if ended.output.split()[-1] == "True" else "no proof", seconds)


def installed_version(python: str, distribution: str) -> str | None:
    code = f"from importlib.metadata import version; print(version({distribution!r}))"
    return run([python, "-c", code], 60).output.strip() or None


def summary_cell(attempts: Sequence[Attempt]) -> str:
    if all(attempt.outcome == "not asked" for attempt in attempts):
        return "–"
    times = [attempt.seconds for attempt in attempts if attempt.outcome == "proved"]
    return f"{len(times)} ({statistics.median(times):.2f} s)" if times else "0"


def statements_of(name: str) -> list[Path]:
    path = HERE / name if (HERE / name).is_dir() else Path(name).absolute()
    found = [path] if path.is_file() else sorted(path.glob("*.toml"))
    if not found:
        raise SystemExit(f"{name} is no statement, and no folder of statements")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--sets",
        nargs="+",
        default=["provable", "olympiad"],
        help="or files and folders of your own, which peers evaluate as Python",
    )
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--time", type=float, default=20, help="for each tool and statement")
    parser.add_argument("--peers-python", default=sys.executable, help="where the peers are")
    arguments = parser.parse_args()
    python, seconds = arguments.peers_python, arguments.time
    sets = {name: statements_of(name) for name in arguments.sets}

    labels = {}
    for tool in arguments.tools:
        if tool not in PEERS:
            labels[tool] = tool
        elif version := installed_version(python, PEERS[tool]):
            labels[tool] = f"{tool} {version}"
        else:
            print(f"{tool} is left out: {python} does not have it", file=sys.stderr)

    rows = []
    for name, statements in sets.items():
        kinds: dict[str, list[dict[str, Attempt]]] = defaultdict(list)
        for statement in statements:
            attempts = {}
            for tool in labels:
                with tempfile.TemporaryDirectory() as folder:
                    attempts[tool] = (
                        try_peer(tool, python, statement, seconds, Path(folder))
                        if tool in PEERS
                        else try_ours(statement, seconds, Path(folder))
                    )
                line = {"set": name, "statement": statement.stem, "tool": tool}
                print(json.dumps(line | attempts[tool]._asdict()), file=sys.stderr, flush=True)
            kinds[statement.stem.partition("-")[0]].append(attempts)
        groups = {f"{name}: {kind}": group for kind, group in kinds.items() if len(kinds) > 1}
        groups[name] = [attempts for group in kinds.values() for attempts in group]
        for label, group in groups.items():
            cells = [summary_cell([attempts[tool] for attempts in group]) for tool in labels]
            rows.append([label, len(group), *cells])

    print(f"{machine()}. Proved within {seconds:g} s, and the median time of those.\n")
    print_table(["Set", "Statements", *labels.values()], rows)


if __name__ == "__main__":
    main()
