"""Facts about a node: those that its primitive declares, and those that rest on how it was built.

The checker symmetrises and clamps on these facts, so each must hold wherever the value is defined.
A parameter's value is consulted only for the sign of a multiple of an array and for the rank of a
matrix power, so that cells of the grid keep one graph.
"""

from functools import cache
from sys import intern
from types import SimpleNamespace
from typing import Any

from proofs_check.graph import Facts, Hypothesis, Node, Op, not_negative
from proofs_check.language.numbers import is_whole
from proofs_check.language.structure import Structure
from proofs_check.ops import Trait, entrywise

Known = dict[str, Any]  # some fields of Facts

_MATRIX = ("hermitian", "psd", "unit_diagonal")
_SIMPLE = (Facts(), Facts(real=True), Facts(real=True, nonnegative=True))
_OP = SimpleNamespace(**Op.__members__)  # Python 3.11 is slow to look up the members of an enum
_shared_facts = cache(Facts)  # to make one takes longer than to derive it


@cache
def _declared(op: Op, ndim: int) -> tuple[bool, list[tuple[str, str]], bool]:
    """If it broadcasts; its facts, each after any premise on the arguments; if it keeps a rank."""
    of = op.declaration
    pairs = [*(("", h) for h in of.gives), *((h, h) for h in of.keeps), *of.turns.items()]
    names = [(intern(str(a)), intern(str(b))) for a, b in pairs if ndim >= 2 or b not in _MATRIX]
    spreads = ndim > 0 and (of.shape is entrywise or op is Op.BROADCAST)
    return spreads, names, ndim >= 2 and op.has(Trait.RANK)


def derive(node: Node, structure: Structure) -> Facts:
    """The facts of a new node, whose own `facts` are not yet set."""
    if node.op is Op.CONSTANT:
        return _SIMPLE[1 + not_negative(node)]
    structure.note(node)
    spreads, implications, keeps_rank = _declared(node.op, len(node.shape))
    given = [_spread(x, node.shape) if spreads else x.facts for x in node.args]
    known = _by_rule(node, given, structure) if given else {}
    for premise, fact in implications:
        for each in given if premise else ():
            if not getattr(each, premise):
                break
        else:
            known[fact] = True
    if keeps_rank:
        known["rank"] = given[0].rank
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
        return _shared_facts(real, nonnegative, rank=rank)
    psd = bool(get("psd"))
    hermitian = psd or bool(get("hermitian"))
    make = _shared_facts if (factor := get("factor")) is None else Facts
    return make(real, nonnegative, hermitian, psd, bool(get("unit_diagonal")), rank, factor)


def _of_all(*facts: Facts) -> Known:
    return {name: all(getattr(each, name) for each in facts) for name in _MATRIX}


def _spread(arg: Node, shape: tuple[int, ...]) -> Facts:
    """The facts of an argument once it is broadcast to the shape."""
    facts = arg.facts
    if len(shape) >= 2 and arg.shape[-2:] == shape[-2:]:
        return facts
    if arg.shape:
        return _SIMPLE[facts.real + facts.nonnegative]
    sign = not_negative(arg)  # a scalar becomes a multiple of the matrix of ones
    return _shared_facts(facts.real, sign, facts.real, sign, arg.literal == 1, rank=1)


def _by_rule(node: Node, given: list[Facts], structure: Structure) -> Known:
    """What rests on how the node was built, given the facts of its arguments."""
    op, args, ndim = node.op, node.args, len(node.shape)
    a, b = given[0], given[-1]
    match op:
        case _OP.MATMUL:
            return _of_product(node, structure)
        case _OP.ADD | _OP.SUBTRACT:
            x, y = args
            is_open = op is Op.ADD and x.shape == y.shape and not (a.hermitian and b.hermitian)
            rank = None if a.rank is None or b.rank is None else a.rank + b.rank
            return {"rank": rank, "hermitian": is_open and structure.are_adjoint(x, y)}
        case _OP.MULTIPLY:
            known: Known = {"rank": None if a.rank is None or b.rank is None else a.rank * b.rank}
            for x, y in (args, args[::-1]):
                if (x is y and x.facts.real) or (y.op is Op.CONJ and y.args[0] is x):
                    known["nonnegative"] = True
                if x.op is Op.IMAGINARY_UNIT and y.op is Op.SUBTRACT:
                    p, q = y.args  # i (X - Xᴴ), such as i times a commutator
                    known["hermitian"] = p.shape == q.shape and structure.are_adjoint(p, q)
            return known
        case _OP.DIVIDE if not args[1].shape:
            return {"psd": a.psd and b.nonnegative, "rank": a.rank}
        case _OP.POWER:
            t = args[1].literal
            return {
                # A fractional power is defined only where its base is >= 0.
                "nonnegative": a.nonnegative or (a.real and t is not None and t % 2 != 1),
                "psd": a.psd and t is not None and is_whole(t) and t >= 0,
                "unit_diagonal": a.unit_diagonal,
            }
        case _OP.SUM | _OP.PROD | _OP.MIN | _OP.MAX:
            axes, rows, adds = node.attrs[0], len(args[0].shape) - 2, op is Op.SUM
            if axes[-1] < rows:  # across the matrices of a stack
                return {
                    "hermitian": a.hermitian,
                    "psd": a.psd and (adds or op is Op.PROD),
                    "unit_diagonal": a.unit_diagonal and not adds,
                    "rank": args[0].rank_bound * args[0].shape[0] if adds and rows == 1 else None,
                }
            if adds and axes[-2:] == (rows, rows + 1):  # of whole matrices
                return {"real": a.hermitian, "nonnegative": a.psd}
        case _OP.STACK | _OP.CONCATENATE if (node.attrs[0] if node.attrs else 0) < ndim - 2:
            return _of_all(*given) | {"rank": max(arg.rank_bound for arg in args)}
        case _OP.RESHAPE if args[0].shape[-2:] == node.shape[-2:]:
            return vars(a) | {"factor": None}
        case _OP.TRANSPOSE if min(node.attrs[-2:]) == ndim - 2:
            return vars(a) | {"factor": None}
        case _OP.TAKE if len(args[0].shape) >= 2:
            from proofs_check.language.submatrices import facts_of

            return facts_of(node, args[0])
        case _OP.EXP:
            return {"unit_diagonal": args[0] in structure.hollow}
        case _OP.POWM if (args[1].value or 0) > 0:
            return {"rank": a.rank}
        case _OP.FUNM:
            return {"hermitian": b.real, "psd": b.nonnegative}
        case _OP.REQUIRE:
            name = "nonnegative" if node.attrs[0] is Hypothesis.POSITIVE else str(node.attrs[0])
            return vars(a) | {name: True}
    return {}


def _of_product(node: Node, structure: Structure) -> Known:
    (a, b), known = node.args, Known()
    if len(a.shape) >= 2 and len(b.shape) >= 2:
        known["rank"] = min(a.rank_bound, b.rank_bound)
    if len(a.shape) == len(b.shape) <= 2 and (word := structure.words.product(a, b)).is_hermitian():
        if node.shape:
            known |= {"hermitian": True, "psd": word.is_psd()}
            if structure.are_adjoint(a, b):
                known |= {"psd": True, "factor": a}
        else:
            known |= {"real": True, "nonnegative": word.is_psd()}
    if a.facts.hermitian and b.facts.hermitian and structure.commute(a, b):
        known |= {"hermitian": True, "psd": known.get("psd") or (a.facts.psd and b.facts.psd)}
    return known
