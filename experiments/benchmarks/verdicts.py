"""Are verdicts earned? Of a random claim and its strict reverse, at least one must be refuted.

python -m experiments.benchmarks.verdicts
"""

import argparse
import sys
import tempfile
import time
from collections import Counter

import conjsearch as cs
from experiments.benchmarks.timing import machine, print_table
from experiments.random_statements import Pair, random_pair


def verdicts(pair: Pair, starts: int, seconds: float) -> list[str]:
    """The claim's, and then the reverse's unless the claim was refuted."""
    found: list[str] = []
    for conjecture in pair:
        with tempfile.TemporaryDirectory() as out:
            found.append(cs.hunt(conjecture, starts=starts, time=seconds, out=out).verdict)
        if found[-1] == "refuted":
            break
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--largest", type=int, default=40, help="size of a vector or matrix")
    parser.add_argument("--starts", type=int, default=64)
    parser.add_argument("--time", type=float, default=60, help="for each hunt")
    arguments = parser.parse_args()

    outcomes: Counter[str] = Counter()
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.pairs):
        pair, began = random_pair(seed, arguments.largest), time.perf_counter()
        found = verdicts(pair, arguments.starts, arguments.time)
        outcomes["one refuted" if "refuted" in found else " and ".join(found)] += 1
        print(seed, found, f"{time.perf_counter() - began:.1f} s", pair.claim, file=sys.stderr)
    print(f"{machine()}\n")
    print_table(["Outcome", "Pairs"], outcomes.most_common())


if __name__ == "__main__":
    main()
