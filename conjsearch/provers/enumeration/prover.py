"""Choosing to try every point, unless a sample shows a failure or that there is no time."""

import math
import random
import time
from dataclasses import replace

import numpy as np

from conjsearch.provers import NoProof
from proofs_check.exact import Exact, Verdict, decide
from proofs_check.exact.enumeration import members
from proofs_check.graph import Op, Program, ancestors, sides
from proofs_check.optima import InnerVariable, Optimum
from proofs_check.proofs.steps import Claim, Inapplicable, Step

_EXACT_COUNTS = 2**20  # `Optimum.size` is exact below this
_HERE = " at this point"
_SAMPLES = 200
_FASTEST = 50_000  # points a second, which no claim reaches
_TRIAL = 0.1  # seconds


def variables(program: Program) -> list[str]:
    """Those that matter. A claim about constants still has to declare one."""
    used = ancestors(sides([program.claim, *program.assumptions]))
    names = {node.attrs[0] for node in used if node.op is Op.VARIABLE}
    return [name for name in program.domains if name in names]


def prove(claim: Claim, deadline: float) -> Step:
    """Only a sample is tried here. The checker tries every point, and that is the proof."""
    whole = claim.program
    domains = {name: whole.domains[name] for name in variables(whole)}
    for name, domain in domains.items():
        if not domain.is_discrete:
            raise Inapplicable(f"{name} ranges over a continuum")
    seconds = deadline - time.monotonic()
    inner = tuple(InnerVariable(name, domains[name], whole.bindings[name]) for name in domains)
    if (candidates := Optimum(1, inner, whole.nodes[0]).size) > _FASTEST * seconds:
        count = f"{candidates:,}" if candidates < _EXACT_COUNTS else f"over {_EXACT_COUNTS - 1:,}"
        raise NoProof(f"there are {count} points to go through, too many for the time")
    if candidates >= _EXACT_COUNTS:
        raise NoProof(f"there are over {_EXACT_COUNTS - 1:,} points to go through, the limit")
    nodes = tuple(x for x in whole.nodes if x.op is not Op.VARIABLE or x.attrs[0] in domains)
    program = replace(whole, domains=domains, nodes=nodes)
    tables = {name: members(domain) for name, domain in domains.items()}
    sizes = [*map(len, tables.values())]
    total, times = math.prod(sizes), [time.monotonic()]
    for place in random.Random(0).sample(range(total), min(total, _SAMPLES)):
        rows = zip(tables.items(), np.unravel_index(place, sizes), strict=True)
        found = decide(program, {name: Exact(table[row]) for (name, table), row in rows})
        if found.verdict not in (Verdict.HOLDS, Verdict.OUTSIDE):
            raise NoProof(f"at one of its {total:,} points, {found.reason.removesuffix(_HERE)}")
        times.append(time.monotonic())
        if len(times) > 3 and times[-1] - times[1] > _TRIAL:
            break
    # The first point also loads code.
    each = (times[-1] - times[1]) / (len(times) - 2) if len(times) > 2 else 0
    if each * total > deadline - times[-1]:
        raise NoProof(f"its {total:,} points would take about {each * total:.0f} s")
    return {"method": "enumeration", "variables": [*domains]}
