"""Time `cs.diversity` from features to scores, beside greylock, sentropy and vendi-score.

    python -m experiments.benchmarks.diversity

A rival that is not installed is left out. Each rival takes a similarity matrix, and is charged for
the fastest of three usual ways to build one. The exit status is 1 if any values disagree.
"""

import argparse
import math
import multiprocessing
import os
import resource
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import metadata, util
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import euclidean_distances

import conjsearch as cs

ORDERS = (0, 1, 2, math.inf)
AGREEMENT = 1e-9


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    value: Any


def timed(job: Callable[[], Any], repeats: int = 1) -> Timing:
    """The fastest of several runs."""
    runs = []
    for _ in range(repeats):
        # BLAS's threads spin for a moment after a call, at the cost of whatever runs next.
        time.sleep(0.15 if repeats < 10 else 0)
        start, cpu_start = time.perf_counter(), time.process_time()
        value = job()
        runs.append(Timing(time.perf_counter() - start, time.process_time() - cpu_start, value))
        runs = [min(runs, key=lambda run: run.seconds)]
    return runs[0]


def in_turn(*steps: Timing) -> Timing:
    return Timing(sum(s.seconds for s in steps), sum(s.cpu_seconds for s in steps), steps[-1].value)


def features(size: int, width: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((size, width))


def similarity_matrix(x: np.ndarray, k: float) -> Timing:
    def build(distances: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        matrix = distances(x)
        matrix *= -k
        return np.exp(matrix, out=matrix)

    ways = (euclidean_distances, lambda x: squareform(pdist(x)), lambda x: cdist(x, x))
    fastest = min(ways, key=lambda way: timed(partial(build, way)).seconds)
    return timed(partial(build, fastest), 3)


def with_greylock(z: np.ndarray) -> list[float]:
    from greylock import Metacommunity

    community = Metacommunity(np.ones((len(z), 1)), similarity=z)
    return [community.metacommunity_diversity(q, "gamma") for q in ORDERS]


def with_sentropy(z: np.ndarray) -> list[float]:
    from sentropy import sentropy

    counts = np.ones((len(z), 1))
    result = sentropy(counts, similarity=z, q=list(ORDERS), measure="gamma", parallelize=False)
    return [result(q=q, measure="gamma") for q in ORDERS]


def ours(x: np.ndarray, score: str, **options: Any) -> np.ndarray:
    return cs.diversity(x, scores=score, device="cpu", **options)[score].to_numpy()


def compare(job: str, own: Timing, rivals: dict[str, Timing]) -> bool:
    print(f"{job}\n  {'conjsearch':12}{own.seconds:9.3f} s{own.cpu_seconds:9.3f} CPU s", flush=True)
    agreed = True
    for name, rival in rivals.items():
        error = float(np.abs(np.ravel(rival.value) / own.value - 1).max())
        agreed &= error < AGREEMENT
        print(
            f"  {name:12}{rival.seconds:9.3f} s{rival.cpu_seconds:9.3f} CPU s"
            f"{rival.seconds / own.seconds:7.1f} times as long; values differ by {error:.0e}"
        )
    return agreed


def compare_lcr(size: int, width: int) -> bool:
    x, k = features(size, width), width**-0.5
    matrix = similarity_matrix(x, k)
    rivals = {
        name: in_turn(matrix, timed(partial(rival, matrix.value), 3))
        for name, rival in (("greylock", with_greylock), ("sentropy", with_sentropy))
        if util.find_spec(name)
    }
    own = timed(lambda: ours(x, "lcr", k=k), 6)
    return compare(f"LCR at q = 0, 1, 2, inf; n = {size:,}, d = {width}", own, rivals)


def compare_vendi(size: int, width: int) -> bool:
    x, k = features(size, width), width**-0.5
    profile, single = {}, {}
    if util.find_spec("vendi_score"):
        from vendi_score.vendi import score_K

        matrix = similarity_matrix(x, k)
        calls = [timed(partial(score_K, matrix.value, q=q)) for q in (0, 1, 2, "inf")]
        profile["vendi-score"] = in_turn(matrix, *calls)._replace(value=[c.value for c in calls])
        single["vendi-score"] = in_turn(matrix, calls[1])
    shape = f"n = {size:,}, d = {width}"
    own_profile = timed(lambda: ours(x, "vendi", k=k))
    own_single = timed(lambda: ours(x, "vendi", k=k, q=1))
    agreed = compare(f"Vendi at q = 0, 1, 2, inf; {shape}", own_profile, profile)
    return compare(f"Vendi at q = 1; {shape}", own_single, single) and agreed


def peak_bytes() -> int:
    """This process's own peak. On Linux `getrusage` would include that of its parent."""
    if not os.path.exists("/proc/self/status"):
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with open("/proc/self/status") as status:
        return next(1024 * int(line.split()[1]) for line in status if line.startswith("VmHWM"))


def _large_job(size: int, score: str, kernel: str) -> str:
    x = features(size, 128)
    run = timed(lambda: ours(x, score, kernel=kernel))
    return (
        f"{score} with the {kernel} kernel; n = {size:,}, d = 128\n  {run.seconds:.1f} s, "
        f"{run.cpu_seconds:.1f} CPU s; the whole process peaks "
        f"{(peak_bytes() - x.nbytes) / 1e9:.2f} GB above the input's {x.nbytes / 1e9:.2f} GB"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("--size", type=int, default=5000, help="n for the comparisons")
    parts = ("small", "lcr", "vendi", "large")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="greylock")
    for name in ("greylock", "sentropy", "vendi_score", "numpy", "scipy"):
        print(
            name, metadata.version(name) if util.find_spec(name) else "is not installed", end="; "
        )
    print(f"{os.cpu_count()} cores")

    agreed = []
    if "small" in arguments.only:
        small = timed(partial(cs.diversity, features(150, 4)), 50)
        print(f"Both scores at four orders, k chosen; n = 150\n  {1e3 * small.seconds:.1f} ms")
    if "lcr" in arguments.only:
        agreed += [compare_lcr(arguments.size, width) for width in (2, 16, 128)]
    if "vendi" in arguments.only:
        agreed.append(compare_vendi(arguments.size, 16))
    if "large" in arguments.only:
        for job in ((20 * arguments.size, "lcr", "exp"), (200 * arguments.size, "vendi", "cosine")):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                print(fresh.submit(_large_job, *job).result(), flush=True)
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
