"""Partition the diversity of communities, beside greylock and sentropy.

    python -m experiments.benchmarks.communities

Every job gives Reeve's seven measures at four orders, for each site and overall. Each runs in a
process of its own. A rival that is not installed is left out. The exit status is 1 if any values
disagree.
"""

import argparse
import multiprocessing
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module, util
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import conjsearch as cs
from experiments.benchmarks.diversity import ORDERS, Timing, peak_bytes, timed
from experiments.benchmarks.timing import machine, print_table

MEASURES = ["gamma", *(p + m for m in ("alpha", "rho", "beta") for p in ("", "normalized_"))]
AGREEMENT = 1e-10
TRAITS = 8
K = 0.5


class Job(NamedTuple):
    sites: int
    species: int
    filled: float  # the share of the table that is not 0

    def data(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Abundances with a site in each row, and traits."""
        random = np.random.default_rng(0)
        shape = (self.sites, self.species)
        counts = random.geometric(0.1, shape) * (random.random(shape) < self.filled)
        names = [f"species {j}" for j in range(self.species)]
        return (
            pd.DataFrame(counts, [f"site {i}" for i in range(self.sites)], names),
            pd.DataFrame(random.standard_normal((self.species, TRAITS)), names),
        )


def matrix_of(traits: pd.DataFrame) -> np.ndarray:
    matrix = cdist(traits, traits)
    matrix *= -K
    return np.exp(matrix, out=matrix)


# Each gives an array by order, by measure, and by site with the overall value last.


def with_conjsearch(counts: pd.DataFrame, **given: Any) -> np.ndarray:
    table = cs.diversity(counts, ORDERS, communities="rows", scores="lcr", device="cpu", **given)
    sites = table.classes[MEASURES].to_numpy().reshape(len(ORDERS), len(counts), -1)  # type: ignore[index]
    return np.hstack([sites, table[MEASURES].to_numpy()[:, None]]).transpose(0, 2, 1)


def with_greylock(counts: pd.DataFrame, similarity: np.ndarray) -> np.ndarray:
    """Its own method for an overall value would compute the sites' values a second time."""
    from greylock import Metacommunity
    from greylock.powermean import power_mean

    community = Metacommunity(counts.T, similarity=similarity)
    shares = community.abundance.subcommunity_normalizing_constants

    def both(q: float, measure: str) -> np.ndarray:
        sites = community.subcommunity_diversity(q, measure)
        return np.append(sites, power_mean(1 - q, shares, sites))

    return np.array([[both(q, measure) for measure in MEASURES] for q in ORDERS])


def with_sentropy(counts: pd.DataFrame, similarity: np.ndarray) -> np.ndarray:
    from sentropy import sentropy

    options = {"q": list(ORDERS), "measure": MEASURES, "level": "both", "parallelize": False}
    result = sentropy(counts.T, similarity=similarity, **options)
    names = [*counts.index, "overall"]
    return np.array([[[result(name, q, m) for name in names] for m in MEASURES] for q in ORDERS])


def run(contender: str, job: Job) -> tuple[Timing, int]:
    """Imports and the making of the input are not timed, but count towards the peak."""
    warnings.simplefilter("ignore")
    counts, traits = job.data()
    if contender in ("greylock", "sentropy"):
        import_module(contender)
        rival = with_greylock if contender == "greylock" else with_sentropy
        work = partial(rival, counts, matrix_of(traits))
    else:
        import_module(cs.diversity.__module__)
        given: dict[str, Any] = {"traits": traits, "k": K}
        if contender.endswith("Z"):
            given = {"similarity": pd.DataFrame(matrix_of(traits), *[traits.index] * 2, copy=False)}
        work = partial(with_conjsearch, counts, **given)
    return timed(work, 5 if job.species < 1000 else 1), peak_bytes()


def compare(job: Job, rivals: list[str]) -> bool:
    runs = {}
    for contender in ("conjsearch, from Z", "conjsearch, from traits", *rivals):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            runs[contender] = fresh.submit(run, contender, job).result()
    own = runs["conjsearch, from Z"][0]
    errors = {name: np.abs(t.value / own.value - 1).max() for name, (t, _) in runs.items()}
    print(f"{job.sites:,} sites and {job.species:,} species, {job.filled:.0%} filled\n")
    print_table(
        ["", "Seconds", "CPU seconds", "Times as long", "Peak GB", "Largest difference"],
        [
            [
                name,
                *(f"{seconds:.3g}" for seconds in timing[:2]),
                f"{timing.seconds / own.seconds:.1f}",
                f"{peak / 1e9:.2f}",
                f"{errors[name]:.0e}",
            ]
            for name, (timing, peak) in runs.items()
        ],
    )
    return all(error < AGREEMENT for error in errors.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("--sites", type=int, default=1000)
    parser.add_argument("--species", type=int, default=10_000)
    parser.add_argument("--filled", type=float, nargs="+", default=[0.02, 0.2, 1], metavar="SHARE")
    parser.add_argument("--rivals", nargs="*", default=["greylock", "sentropy"])
    arguments = parser.parse_args()
    rivals = list(filter(util.find_spec, arguments.rivals))
    print(f"{machine()}; rivals: {', '.join(rivals) or 'none'}\n")
    large = [Job(arguments.sites, arguments.species, share) for share in arguments.filled]
    agreed = [compare(job, rivals) for job in (Job(50, 225, 0.4), *large)]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
