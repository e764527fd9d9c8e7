"""Deciding a claim at every point of the step's variables. Any others are left with no value."""

from dataclasses import replace
from itertools import product

from proofs_check.exact import Exact, Verdict, decide
from proofs_check.exact.enumeration import members
from proofs_check.graph import Op, ancestors, sides
from proofs_check.proofs.steps import BeyondLimits, Claim, Refused, Step, Support, require


def check(claim: Claim, step: Step) -> Support:
    whole = claim.program
    domains = {name: whole.domains[name] for name in step["variables"]}
    require(all(x.is_discrete for x in domains.values()), "a variable is not discrete")
    unset = {x for x in whole.nodes if x.op is Op.VARIABLE and x.attrs[0] not in domains}
    require(not unset & {*ancestors(sides([whole.claim, *whole.assumptions]))}, "too few variables")
    program = replace(whole, domains=domains, nodes=tuple(x for x in whole.nodes if x not in unset))
    for point in product(*(map(Exact, members(x)) for x in domains.values())):
        found = decide(program, dict(zip(domains, point, strict=True)))
        if found.verdict not in (Verdict.HOLDS, Verdict.OUTSIDE):
            raise (Refused if found.verdict is Verdict.VIOLATED else BeyondLimits)(found.reason)
    return Support()
