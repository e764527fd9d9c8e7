"""Is anything false proved? It tries the bundled false statements, and true ones just made false.

Each statement in `provable/` that is not strict has a case of equality. So it becomes false when
1e-30 is added to its smaller side, or that side is multiplied by 1 + 1e-30. Its own proof must
then be refused, and no other be found.
"""

import argparse
import ast
import json
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import conjsearch as cs
from experiments.benchmarks.timing import bundled, print_table, time_python

PROVABLE = Path(__file__).with_name("provable")


def moved(claim: str) -> Iterator[str]:
    match ast.parse(claim, mode="eval").body:
        case ast.Compare(smaller, [ast.LtE()], [larger]) | ast.Compare(
            larger, [ast.GtE()], [smaller]
        ):
            low, high = ast.unparse(smaller), ast.unparse(larger)
            yield f"({low}) + 1e-30 <= {high}"
            if low != "0":
                yield f"({low}) * (1 + 1e-30) <= {high}"


def is_accepted(proof: Path, claim: str, scratch: Path) -> bool:
    """Whether the proof checks when another claim is put in its file."""
    document = json.loads(proof.read_text(encoding="utf-8"))
    document["conjecture"]["claim"] = claim
    (path := scratch / "moved.json").write_text(json.dumps(document), encoding="utf-8")
    return time_python(["-m", "proofs_check", "prove", path], scratch).status == 0


def trials(seconds: float, scratch: Path) -> Iterator[tuple[str, str, bool]]:
    """Each with its kind, what it is, and whether it was proved."""

    def prove(subject: str | Path, **keys: Any) -> cs.ProofResult:
        return cs.prove(
            subject, time=seconds, out=Path(tempfile.mkdtemp(dir=scratch), "run"), **keys
        )

    for name in bundled("false"):
        yield "bundled false statements", name, prove(name).verdict == "proved"
    for path in sorted(PROVABLE.glob("*.toml")):
        keys = tomllib.loads(path.read_text(encoding="utf-8"))
        claims, proofs = moved(keys.pop("claim")), prove(path).proofs
        for claim in claims if proofs else ():
            label = f"{path.stem}: {claim}"
            yield "moved claims, with the old proof", label, is_accepted(proofs[0], claim, scratch)
            yield "moved claims, afresh", label, prove(claim, **keys).verdict == "proved"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", type=float, default=5, help="for each proof; default: 5")
    tried, proved = Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        for kind, label, is_proved in trials(parser.parse_args().time, Path(scratch)):
            tried[kind] += 1
            proved[kind] += is_proved
            if is_proved:
                print(f"PROVED: {label}", flush=True)
    print_table(["", "Tried", "Proved"], [[kind, tried[kind], proved[kind]] for kind in tried])


if __name__ == "__main__":
    main()
