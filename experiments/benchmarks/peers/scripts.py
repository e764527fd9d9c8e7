"""Print the script that a peer's user would write for a statement. It prints True if it proves.

python -m experiments.benchmarks.peers.scripts triples|z3|psitip STATEMENT.toml SECONDS

The benchmark times only that script, so no peer pays for the translation.
"""

import operator
import sys
from functools import reduce
from pathlib import Path
from typing import Any

import sympy

from experiments.benchmarks.peers.translation import Problem, Relation, Untranslatable, translate

UNTRANSLATABLE = 4  # the exit status where the peer cannot be asked


def for_triples(problem: Problem, seconds: float) -> str:
    """It knows no strict inequality, so a proof of the weak one is taken for a proof."""
    if problem.entropies:
        raise Untranslatable("entropies")
    inequalities = [gap for gap, sign in problem.assumptions if sign != "=="]
    equations = [gap for gap, sign in problem.assumptions if sign == "=="]
    arguments = ", ".join(map(sympy.srepr, [problem.claim[0], inequalities, equations]))
    return (
        "from sympy import *\nfrom triples import sum_of_squares\n"
        f"print(sum_of_squares({arguments}, time_limit={seconds}) is not None)"
    )


def for_z3(problem: Problem, _seconds: float) -> str:
    """Polynomial constraints that no counterexample can meet, with a new variable for each root."""
    import z3

    if problem.entropies:
        raise Untranslatable("entropies")
    solver, roots = z3.Solver(), {}

    def term(node: Any) -> Any:
        if node.is_Symbol:
            return z3.Real(node.name)
        if node.is_Rational:
            return z3.RealVal(str(node))
        if node.is_Pow and node.exp.is_Rational:
            base = term(node.base)
            if node.exp.q > 1:
                if (key := (node.base, node.exp.q)) not in roots:
                    root = roots[key] = z3.FreshReal()
                    solver.add(root >= 0, z3.Product([root] * node.exp.q) == base)
                base = roots[key]
            power = z3.Product([base] * abs(node.exp.p))
            if node.exp > 0:
                return power
            solver.add(base != 0)
            return 1 / power
        operations = {
            sympy.Add: z3.Sum,
            sympy.Mul: z3.Product,
            sympy.Abs: lambda parts: z3.Abs(*parts),
            sympy.Max: lambda parts: reduce(lambda x, y: z3.If(x > y, x, y), parts),
            sympy.Min: lambda parts: reduce(lambda x, y: z3.If(x < y, x, y), parts),
        }
        if node.func not in operations:
            raise Untranslatable(f"{node.func.__name__} is not algebraic here")
        return operations[node.func]([term(part) for part in node.args])

    def formula(relation: Relation) -> Any:
        gap, sign = relation
        term(gap)  # says that each divisor is not 0
        above, below = map(term, sympy.fraction(sympy.together(gap)))
        return {">=": operator.ge, ">": operator.gt, "==": operator.eq}[sign](above * below, 0)

    solver.add(*map(formula, problem.assumptions), z3.Not(formula(problem.claim)))
    return (
        "import z3\nsolver = z3.SolverFor('QF_NRA')\n"
        f"solver.from_string({solver.sexpr()!r})\nprint(solver.check() == z3.unsat)"
    )


def for_psitip(problem: Problem, _seconds: float) -> str:
    """Shannon's or the quantum inequalities first, and then, if classical, the copy lemma."""
    if not problem.entropies:
        raise Untranslatable("no entropies of subsystems")

    def region(relation: Relation) -> str:
        gap, sign = relation
        whole = sympy.expand(gap).as_content_primitive()[1]  # its floats hold integers exactly
        return f"({whole} {sign} 0)"

    claim = region(problem.claim)
    if problem.assumptions:
        claim = f"({' & '.join(map(region, problem.assumptions))}) >> {claim}"
    lines = [
        "from psitip import H, PsiOpts, copylem, rv",
        f"PsiOpts.setting(solver='ortools.GLOP', quantum={problem.quantum})",
        *(
            f"{symbol} = H(" + " + ".join(f"rv('X{i}')" for i in subsystems) + ")"
            for symbol, subsystems in problem.entropies.items()
        ),
        f"proved = bool({claim})",
    ]
    if not problem.quantum:
        lines += ["with copylem().assumed():", f"    proved = proved or bool({claim})"]
    return "\n".join([*lines, "print(proved)"])


def main() -> None:
    peer, path, seconds = sys.argv[1:]
    write = {"triples": for_triples, "z3": for_z3, "psitip": for_psitip}[peer]
    try:
        print(write(translate(Path(path)), float(seconds)))
    except Untranslatable as reason:
        print(reason, file=sys.stderr)
        sys.exit(UNTRANSLATABLE)


if __name__ == "__main__":
    main()
