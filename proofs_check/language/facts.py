"""Facts about a node: those that its primitive declares, and those that rest on how it was built.

The checker symmetrises and clamps on these facts, so each must hold wherever the value is defined.
A parameter's value is consulted only for the sign of a multiple of an array and for the rank of a
matrix power, so that cells of the grid keep one graph.
"""

from collections.abc import Callable
from typing import Any

from proofs_check.graph import Facts, Hypothesis, Node, Op
from proofs_check.language.numbers import is_whole
from proofs_check.language.words import Words, not_negative
from proofs_check.ops.declaration import Trait, entrywise

Known = dict[str, Any]  # some fields of Facts
Rule = Callable[[Node, list[Facts], Words], Known]  # given the facts of the arguments

_MATRIX = ("hermitian", "psd", "unit_diagonal")
_SIMPLE = (Facts(), Facts(real=True), Facts(real=True, nonnegative=True))
_RULES: dict[Op, Rule] = {}


def derive(node: Node, words: Words) -> Facts:
    """The facts of a new node, whose own `facts` are not yet set."""
    if node.op is Op.CONSTANT:
        return _SIMPLE[1 + not_negative(node)]
    if len(node.shape) == 2 and node.shape[0] == node.shape[1]:
        words.note(node)
    if words.hollow and _keeps_zero_diagonal(node, words.hollow):
        words.hollow.add(node)
    declared = node.op.declaration
    spreads = node.shape and (declared.shape is entrywise or node.op is Op.BROADCAST)
    given = [_spread(arg, node.shape) if spreads else arg.facts for arg in node.args]
    known = _shared(declared.keeps, *given) if declared.keeps else {}
    for fact in declared.gives:
        known[fact] = True
    for premise, fact in declared.turns.items():
        known[fact] = known.get(fact) or all(each.show(premise) for each in given)
    if len(node.shape) >= 2 and node.op.has(Trait.RANK):
        known["rank"] = given[0].rank
    if rule := _RULES.get(node.op):
        for name, fact in rule(node, given, words).items():
            known[name] = known.get(name) or fact
    return closed(node.shape, known)


def closed(shape: tuple[int, ...], known: Known) -> Facts:
    """The given facts with their consequences, less those that the shape makes meaningless."""
    get = known.get
    nonnegative = bool(get("nonnegative"))
    real = nonnegative or bool(get("real"))
    if len(shape) < 2:
        return _SIMPLE[real + nonnegative]
    rank = get("rank")
    if rank is not None and rank >= min(shape[-2:]):
        rank = None
    if shape[-1] != shape[-2]:
        return Facts(real, nonnegative, rank=rank)
    psd = bool(get("psd"))
    hermitian = psd or bool(get("hermitian"))
    return Facts(real, nonnegative, hermitian, psd, bool(get("unit_diagonal")), rank, get("factor"))


def _rule(*ops: Op) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(ops, rule))
        return rule

    return register


def _shared(names: tuple[str, ...], *facts: Facts) -> Known:
    known = dict.fromkeys(names, True)
    for each in facts:
        for name in names:
            if not getattr(each, name):
                known[name] = False
    return known


def _spread(arg: Node, shape: tuple[int, ...]) -> Facts:
    """The facts of an argument once it is broadcast to the shape."""
    facts = arg.facts
    if len(shape) >= 2 and arg.shape[-2:] == shape[-2:]:
        return facts
    if arg.shape:
        return _SIMPLE[facts.real + facts.nonnegative]
    sign = not_negative(arg)  # a scalar becomes a multiple of the matrix of ones
    return Facts(facts.real, sign, facts.real, sign, arg.literal == 1, rank=1)


@_rule(Op.RESHAPE, Op.TRANSPOSE)
def _same_matrices(node: Node, given: list[Facts], words: Words) -> Known:
    (arg,) = node.args
    if node.op is Op.RESHAPE:
        kept = arg.shape[-2:] == node.shape[-2:]
    else:
        kept = min(node.attrs[-2:]) == len(node.shape) - 2
    return vars(arg.facts) | {"factor": None} if kept else {}


@_rule(Op.STACK, Op.CONCATENATE)
def _join(node: Node, given: list[Facts], words: Words) -> Known:
    axis = node.attrs[0] if node.attrs else 0
    if axis >= len(node.shape) - 2:
        return {}
    known = _shared(_MATRIX, *given)
    return known | {"rank": max(arg.rank_bound for arg in node.args)}


@_rule(Op.TAKE)
def _take(node: Node, given: list[Facts], words: Words) -> Known:
    import numpy as np

    (arg,) = node.args
    if len(arg.shape) < 2:
        return {}
    matrix, row, column = np.unravel_index(
        np.reshape(node.attrs, node.shape), (np.prod(arg.shape[:-2], dtype=int), *arg.shape[-2:])
    )
    facts, known = arg.facts, Known()
    if (row == column).all():
        known = {"real": facts.hermitian, "nonnegative": facts.psd or facts.unit_diagonal}
    if len(node.shape) >= 2 and (
        (matrix == matrix[..., :1, :1]).all()
        and (row == row[..., :1]).all()
        and (column == column[..., :1, :]).all()
    ):
        known["rank"] = arg.rank_bound  # a submatrix
        if np.array_equal(row[..., 0], column[..., 0, :]):
            known |= _shared(_MATRIX, facts)  # a principal one
    return known


@_rule(Op.ADD, Op.SUBTRACT)
def _add(node: Node, given: list[Facts], words: Words) -> Known:
    (a, b), (x, y) = given, node.args
    is_open = node.op is Op.ADD and x.shape == y.shape and not (a.hermitian and b.hermitian)
    return {
        "rank": None if a.rank is None or b.rank is None else a.rank + b.rank,
        "hermitian": is_open and words.are_adjoint(x, y),
    }


@_rule(Op.MULTIPLY)
def _multiply(node: Node, given: list[Facts], words: Words) -> Known:
    a, b = given
    known = {"rank": None if a.rank is None or b.rank is None else a.rank * b.rank}
    for x, y in (node.args, node.args[::-1]):
        if (x is y and x.facts.real) or (y.op is Op.CONJ and y.args[0] is x):
            known["nonnegative"] = True
        if x.op is Op.IMAGINARY_UNIT and y.op is Op.SUBTRACT:
            p, q = y.args  # i (X - Xᴴ), such as i times a commutator
            known["hermitian"] = p.shape == q.shape and words.are_adjoint(p, q)
    return known


@_rule(Op.DIVIDE)
def _divide(node: Node, given: list[Facts], words: Words) -> Known:
    a, b = given
    return {} if node.args[1].shape else {"psd": a.psd and b.nonnegative, "rank": a.rank}


@_rule(Op.POWER)
def _power(node: Node, given: list[Facts], words: Words) -> Known:
    base, t = given[0], node.args[1].literal
    return {
        # A fractional power is defined only where its base is >= 0.
        "nonnegative": base.nonnegative or (base.real and t is not None and t % 2 != 1),
        "psd": base.psd and t is not None and is_whole(t) and t >= 0,
        "unit_diagonal": base.unit_diagonal,
    }


@_rule(Op.EXP)
def _exp(node: Node, given: list[Facts], words: Words) -> Known:
    return {"unit_diagonal": node.args[0] in words.hollow}


def _keeps_zero_diagonal(node: Node, hollow: set[Node]) -> bool:
    if node.op is Op.MULTIPLY:
        return any(x in hollow and not y.shape for x, y in (node.args, node.args[::-1]))
    return (
        node.op is Op.NEGATIVE
        or (node.op is Op.DIVIDE and not node.args[1].shape)
        or (node.op is Op.POWER and (node.args[1].literal or 0) > 0)
    ) and node.args[0] in hollow


@_rule(Op.SUM, Op.PROD, Op.MIN, Op.MAX)
def _reduce(node: Node, given: list[Facts], words: Words) -> Known:
    (arg,), (axes,) = node.args, node.attrs
    facts, rows, adds = arg.facts, len(arg.shape) - 2, node.op is Op.SUM
    if axes[-1] < rows:  # across the matrices of a stack
        return {
            "hermitian": facts.hermitian,
            "psd": facts.psd and (adds or node.op is Op.PROD),
            "unit_diagonal": facts.unit_diagonal and not adds,
            "rank": arg.rank_bound * arg.shape[0] if adds and rows == 1 else None,
        }
    is_whole_sum = adds and axes[-2:] == (rows, rows + 1)
    return {"real": facts.hermitian, "nonnegative": facts.psd} if is_whole_sum else {}


@_rule(Op.MATMUL)
def _matmul(node: Node, given: list[Facts], words: Words) -> Known:
    (a, b), known = node.args, Known()
    if len(a.shape) >= 2 and len(b.shape) >= 2:
        known["rank"] = min(a.rank_bound, b.rank_bound)
    if len(a.shape) == len(b.shape) <= 2 and (word := words.product(a, b)).is_hermitian():
        if node.shape:
            known |= {"hermitian": True, "psd": word.is_psd()}
            if words.are_adjoint(a, b):
                known |= {"psd": True, "factor": a}
        else:
            known |= {"real": True, "nonnegative": word.is_psd()}
    if words.commute(a, b):
        both = _shared(_MATRIX, *given)
        known |= {name: True for name in ("hermitian", "psd") if both[name]}
    return known


@_rule(Op.POWM)
def _powm(node: Node, given: list[Facts], words: Words) -> Known:
    return {"rank": given[0].rank if (node.args[1].value or 0) > 0 else None}


@_rule(Op.REQUIRE)
def _require(node: Node, given: list[Facts], words: Words) -> Known:
    (hypothesis,) = node.attrs
    name = "nonnegative" if hypothesis is Hypothesis.POSITIVE else hypothesis.value
    return vars(given[0]) | {name: True}
