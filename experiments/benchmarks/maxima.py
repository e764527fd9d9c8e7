"""`maximize` and `minimize` on four hard problems, beside SciPy's global optimisers.

Each method has the same time on the same cores: SciPy's run once on each, from other seeds.
Their objectives are written by hand, and turn every point into one that meets the constraints.
"""

import argparse
import contextlib
import itertools
import json
import math
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.spatial.distance import pdist, squareform

from experiments.benchmarks.timing import cores, machine, print_table, time_python

STATEMENTS = Path(__file__).with_name("extrema")
METHODS = "basinhopping", "differential_evolution"
_TRIPLES = np.array(list(itertools.combinations(range(11), 3))).T


def pivot_growth(entries: np.ndarray) -> float:
    """The last pivot over the first, with each pivot chosen as a largest entry."""
    matrix = entries.reshape(5, 5) - 0.5
    first = np.abs(matrix).max()
    while len(matrix) > 1:
        row, column = divmod(int(np.abs(matrix).argmax()), len(matrix))
        matrix = matrix - np.outer(matrix[:, column], matrix[row]) / matrix[row, column]
        matrix = np.delete(np.delete(matrix, row, 0), column, 1)
    return abs(matrix[0, 0]) / first


def radius_sum(numbers: np.ndarray) -> float:
    """Each circle shrinks until it is inside the square and clear of the others."""
    centres, radii = numbers[:52].reshape(26, 2), numbers[52:] / 4
    radii = np.minimum(radii, np.minimum(centres, 1 - centres).min(axis=1))
    room = squareform(pdist(centres)) / (radii[:, None] + radii + 1e-300) + np.eye(26)
    return radii @ room.min(axis=1)


def distance_ratio(numbers: np.ndarray) -> float:
    squares = pdist(numbers.reshape(16, 2), "sqeuclidean")
    return squares.max() / squares.min()


def least_area(numbers: np.ndarray) -> float:
    """The unit square is squeezed onto the triangle."""
    x, y = numbers[:11], numbers[11:] * (1 - numbers[:11])
    i, j, k = _TRIPLES
    return np.abs((x[j] - x[i]) * (y[k] - y[i]) - (y[j] - y[i]) * (x[k] - x[i])).min()


class Benchmark(NamedTuple):
    command: str
    target: float
    objective: Callable[[np.ndarray], float]  # on the unit cube
    size: int


BENCHMARKS = {
    "pivot-growth": Benchmark("maximize", 4.1325, pivot_growth, 25),
    "circles": Benchmark("maximize", 2.6358, radius_sum, 78),
    "distance-ratio": Benchmark("minimize", 12.8893, distance_ratio, 32),
    "heilbronn": Benchmark("maximize", 0.0365, least_area, 22),
}


def by_scipy(name: str, method: str, seconds: float, seed: int) -> float:
    """The best value of any evaluation, in so much CPU time. One that converges starts again."""
    command, _, objective, size = BENCHMARKS[name]
    sign, least = -1 if command == "maximize" else 1, math.inf
    rng, deadline = np.random.default_rng(seed), time.process_time() + seconds

    def loss(x: np.ndarray) -> float:
        nonlocal least
        if time.process_time() > deadline:
            raise TimeoutError
        value = float(np.nan_to_num(sign * objective(np.clip(x, 0, 1)), nan=1e9, posinf=1e9))
        least = min(least, value)
        return value

    bounds = [(0, 1)] * size
    with contextlib.suppress(TimeoutError), np.errstate(all="ignore"):
        while True:
            if method == "basinhopping":
                local = {"method": "L-BFGS-B", "bounds": bounds}
                optimize.basinhopping(loss, rng.random(size), minimizer_kwargs=local, seed=rng)
            else:
                optimize.differential_evolution(loss, bounds, seed=rng)
    return sign * least


def by_conjsearch(name: str, options: list[str], scratch: Path) -> str:
    """The certified value of a whole process, with an empty compile cache."""
    out, command = scratch / name, BENCHMARKS[name].command
    words = [command, STATEMENTS / f"{name}.toml", *options, "--out", out, "--json"]
    value = json.loads(time_python(["-m", "conjsearch", *words], scratch / "cache").output)["value"]
    if value is None:
        return "none"
    if time_python(["-m", "conjsearch", "verify", out], scratch / "cache").status:
        raise RuntimeError(f"verify refused the certificate of {name}")
    return repr(value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}")
    parser.add_argument("--time", type=float, default=300, help="seconds for each; default: 300")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--one-core", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - BENCHMARKS.keys():
        parser.error(f"there is no problem named {unknown.pop()}")
    width = 1 if arguments.one_core else cores()
    options = [f"--time={arguments.time}", f"--seed={arguments.seed}"]
    options += ["--workers=1"] * arguments.one_core
    seeds, rows = range(width * arguments.seed, width * (arguments.seed + 1)), []
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(width) as pool:
        for name in arguments.names or BENCHMARKS:
            command, target, *_ = BENCHMARKS[name]
            best, relation = (max, "≥") if command == "maximize" else (min, "≤")
            row = [name, f"{relation} {target}", by_conjsearch(name, options, Path(scratch))]
            for method in METHODS:
                row.append(
                    f"{best(pool.map(partial(by_scipy, name, method, arguments.time), seeds)):.7g}"
                )
            rows.append(row)
    print(f"{arguments.time:g} s each, on {width} of {machine()}\n")
    print_table(["Problem", "Target", "conjsearch, certified", *METHODS], rows)


if __name__ == "__main__":
    main()
