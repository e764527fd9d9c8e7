"""Three discrete conjectures, beside a plain annealer in Python with NumPy for the objective.

python -m experiments.benchmarks.discrete
"""

import argparse
import math
import random
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np

import conjsearch as cs
from experiments.benchmarks.refutations import attempt
from experiments.benchmarks.timing import machine, print_table

BUNDLED = Path(cs.__file__).parent / "catalogue" / "false"
MOVES = 5000  # in each of the plain annealer's runs
TIMED_STARTS, TIMED_SECONDS = 2048, 3.0  # over which our moves are counted, and its moves


def is_connected(a: np.ndarray) -> bool:
    reached, count = a[0] + (np.arange(len(a)) == 0), 0
    while (now := int(np.count_nonzero(reached))) > count and now < len(a):
        reached, count = reached + a @ reached, now
    return now == len(a)


def laplacian_gap(a: np.ndarray) -> float:
    d = a.sum(axis=1)
    m = a @ d / d
    return (m**2 / d + m).max() - np.linalg.eigvalsh(np.diag(d) - a)[-1]


def matching_gap(a: np.ndarray) -> float:
    matching = nx.max_weight_matching(nx.Graph(zip(*np.nonzero(np.triu(a)), strict=True)))
    return np.linalg.eigvalsh(a)[-1] + len(matching) - math.sqrt(len(a) - 1) - 1


def energy_gap(x: np.ndarray) -> float:
    correlations = np.correlate(x, x, "full")[len(x) :]
    return correlations @ correlations - len(x) ** 2 / 18


def random_tree(n: int) -> np.ndarray:
    a = np.zeros((n, n))
    for child in range(1, n):
        parent = random.randrange(child)
        a[child, parent] = a[parent, child] = 1
    return a


def change_edges(a: np.ndarray) -> np.ndarray | None:
    """Flip a pair, or move an edge's end. None if that disconnects the graph."""
    a, (v, w) = a.copy(), random.sample(range(len(a)), 2)
    if not a[v, w] and random.random() < 0.5:
        u = random.choice(np.flatnonzero(a[v]))
        a[v, u] = a[u, v] = 0
    a[v, w] = a[w, v] = 1 - a[v, w]
    return a if is_connected(a) else None


def random_signs(n: int) -> np.ndarray:
    return np.array(random.choices((-1.0, 1.0), k=n))


def flip_sign(x: np.ndarray) -> np.ndarray:
    x = x.copy()
    x[random.randrange(len(x))] *= -1
    return x


class Plain(NamedTuple):
    """A claim as one would anneal it by hand, with a temperature that suits its gap."""

    gap: Callable[[np.ndarray], float]
    start: Callable[[int], np.ndarray]
    move: Callable[[np.ndarray], np.ndarray | None]
    temperature: float
    sizes: range
    timed_size: int  # at which moves a second are compared


CLAIMS = {
    "laplacian3": Plain(laplacian_gap, random_tree, change_edges, 0.3, range(16, 17), 16),
    "wagner-matching": Plain(matching_gap, random_tree, change_edges, 0.1, range(3, 25), 19),
    "labs27": Plain(energy_gap, random_signs, flip_sign, 30, range(27, 28), 27),
}


def anneal(plain: Plain, n: int) -> float:
    """The least gap of one run, over which the temperature falls tenfold."""
    point = plain.start(n)
    gap = least = plain.gap(point)
    for step in range(MOVES):
        if (trial := plain.move(point)) is not None:
            new, temperature = plain.gap(trial), plain.temperature * 0.1 ** (step / MOVES)
            if new - gap <= -temperature * math.log(1 - random.random()):
                point, gap, least = trial, new, min(least, new)
    return least


def plain_seconds(plain: Plain, seed: int, limit: float) -> float:
    """To a violation in floats, which it does not certify."""
    random.seed(seed)
    began, sizes = time.perf_counter(), cycle(plain.sizes)
    while time.perf_counter() - began < limit:
        if anneal(plain, next(sizes)) < -1e-9:
            return time.perf_counter() - began
    return math.inf


def plain_rate(plain: Plain) -> float:
    random.seed(0)
    began, moves = time.process_time(), 0
    while time.process_time() - began < TIMED_SECONDS:
        anneal(plain, plain.timed_size)
        moves += MOVES
    return moves / (time.process_time() - began)


def our_rate(name: str) -> float:
    """Over a whole hunt on one worker, once compiled. The gap is raised so that it goes on."""
    table = tomllib.loads((BUNDLED / f"{name}.toml").read_text())
    table["claim"] += " - 10" if ">=" in table["claim"] else " + 10"
    table["grid"] = {"n": CLAIMS[name].timed_size}
    with tempfile.TemporaryDirectory() as scratch:
        cs.hunt(cs.Conjecture(**table), starts=1, workers=1, out=f"{scratch}/first")
        began = time.process_time()
        run = cs.hunt(
            cs.Conjecture(**table), starts=TIMED_STARTS, workers=1, out=f"{scratch}/timed"
        )
        return run.total.evaluations / (time.process_time() - began)


def _seconds(times: list[float]) -> str:
    return " ".join(f"{each:.1f}" if math.isfinite(each) else "–" for each in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("statements", nargs="*", help=f"of {', '.join(CLAIMS)}; by default, all")
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    parser.add_argument("--time", type=float, default=30, help="for each attempt")
    arguments = parser.parse_args()
    rows = []
    for name in arguments.statements or CLAIMS:
        plain, limit = CLAIMS[name], arguments.time
        ours = [attempt(name, "portfolio", seed, limit).seconds for seed in arguments.seeds]
        theirs = [plain_seconds(plain, seed, limit) for seed in arguments.seeds]
        fast, slow = our_rate(name), plain_rate(plain)
        rates = f"{fast:,.0f}", f"{slow:,.0f}", f"{fast / slow:.1f}"
        rows.append([f"`{name}`", _seconds(ours), _seconds(theirs), *rates])
        print(rows[-1], file=sys.stderr)
    print(f"{machine()}; seeds {arguments.seeds}; moves for each second of one core\n")
    header = "Statement", "Seconds", "Plain, seconds", "Moves", "Plain, moves", "Ratio"
    print_table(header, rows)


if __name__ == "__main__":
    main()
