"""Deciding a claim at every point of the step's variables. Any others are left with no value."""

from dataclasses import replace
from itertools import product

from proofs_check.exact import Exact, Verdict, decide
from proofs_check.exact.enumeration import members
from proofs_check.graph import Op
from proofs_check.proofs.steps import Claim, Step, Support, require


def check(claim: Claim, step: Step) -> Support:
    whole = claim.program
    domains = {name: whole.domains[name] for name in step["variables"]}
    require(all(x.is_discrete for x in domains.values()), "a variable is not discrete")
    require(all(x.op is not Op.ESTIMATE for x in whole.nodes), "an inner optimum is not finite")
    nodes = tuple(x for x in whole.nodes if x.op is not Op.VARIABLE or x.attrs[0] in domains)
    program = replace(whole, domains=domains, nodes=nodes)
    for point in product(*(map(Exact, members(x)) for x in domains.values())):
        found = decide(program, dict(zip(domains, point, strict=True)))
        require(found.verdict in (Verdict.HOLDS, Verdict.OUTSIDE), found.reason)
    return Support()
