"""The answer to each claim of `typed.toml`, and its time, with an empty compile cache.

python -m experiments.benchmarks.typed
"""

import argparse
import json
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from experiments.benchmarks.timing import machine, print_table, time_hunt, time_python

CASES: list[dict[str, Any]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["case"]
_OPTIONS = {"variables": "--var", "define": "--define", "grid": "--set"}


def attempt(case: dict[str, Any], seed: int, limit: float) -> tuple[str, float]:
    """The verdict and the seconds. "Refuted" counts only if `verify` agrees."""
    options = ["--claim", case["claim"], "--seed", seed, "--time", limit]
    options += [f"--assume={assumption}" for assumption in case.get("assume", ())]
    for table, option in _OPTIONS.items():
        options += [f"{option}={name}={text}" for name, text in case.get(table, {}).items()]
    with tempfile.TemporaryDirectory() as scratch:
        out, cache = Path(scratch) / "run", Path(scratch) / "cache"
        timed, summary = time_hunt(options, out, cache)
        for name in summary["certificates"]:
            if time_python(["-m", "proofs_check", "verify", out / name], cache).status != 0:
                raise RuntimeError(f"verify refused {json.dumps(case)}")
        return summary["verdict"], timed.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time", type=float, default=30, help="for a false claim")
    parser.add_argument("--true-time", type=float, default=10, help="for a true one")
    arguments = parser.parse_args()
    rows, right = [], 0
    for case in CASES:
        limit = arguments.time if case["false"] else arguments.true_time
        verdict, seconds = attempt(case, arguments.seed, limit)
        right += verdict == ("refuted" if case["false"] else "not-found")
        claim = case["claim"].replace("|", "\\|")
        rows.append([f"`{claim}`", "false" if case["false"] else "true", verdict, f"{seconds:.1f}"])
    print(f"{machine()}; seed {arguments.seed}; {right} of {len(CASES)} right\n")
    print_table(["Claim", "It is", "Verdict", "Seconds"], rows)


if __name__ == "__main__":
    main()
