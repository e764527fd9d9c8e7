"""Reading the bounds of a domain, such as `box`."""

from proofs_check.graph import Node
from proofs_check.language.arithmetic import approximate
from proofs_check.language.builder import Builder, Value
from proofs_check.language.conditions import compare
from proofs_check.language.messages import Fault
from proofs_check.language.numbers import INFINITY_IS_AN_ORDER


def read(g: Builder, name: str, args: list[Value]) -> tuple[Node, Node]:
    if len(args) < 2:
        raise Fault(f"the form is `{name}(lo, hi, *shape)`.")
    low, high = map(g.node, args)
    for bound in (low, high):
        if isinstance(bound.value, float):
            advice = "Use `real(...)`, and put a finite bound in `assume`."
            advice = "Give a large bound, up to 10^15." if name == "integer" else advice
            raise Fault(f"{INFINITY_IS_AN_ORDER} {advice}")
        approximate(g, bound)
    if compare(g, low, high) > 0:
        raise Fault(f"this domain is empty: `{name}(lo, hi)` needs lo <= hi.")
    return low, high
