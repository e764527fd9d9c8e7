"""Reading a claim with its sizes unknown. They and the variables stand for values that are not
nodes, so the language itself refuses whatever is not given a meaning here."""

import ast
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, make_dataclass
from fractions import Fraction
from functools import partial, reduce
from itertools import pairwise, product
from typing import Any

from proofs_check.graph import Comparison, Node
from proofs_check.language import claims, grid, limits, logic, reader
from proofs_check.language.builder import Value, integer, rational
from proofs_check.proofs.steps import Claim, Refused, require

Stack = type("Stack", (tuple,), {})  # a variable with a `count`, which + and `sum` see as no list
Tagged: Any = make_dataclass("Tagged", ["kind", "content"], frozen=True)  # such as "eig" of a form
expect: Any = partial(require, otherwise="this has no meaning at unknown sizes")


@dataclass(frozen=True)
class Poly:
    """A polynomial. A term is sorted scalars and a word of matrices, each paired with its power."""

    terms: dict[tuple[Any, Any], Any] = field(hash=False)  # with their rational coefficients
    shape: tuple[Any, Any] = None, None  # a size is a Poly, or None where there is no such axis

    def __add__(self, other: "Poly") -> "Poly":
        expect(self.shape == other.shape or lift(0) in (self, other))
        shape = other.shape if self == lift(0) else self.shape
        return collect([*self.terms.items(), *other.terms.items()], shape)

    def __sub__(self, other: "Poly") -> "Poly":
        return self + other * -1

    def __mul__(self, other: Value) -> "Poly":
        other = lift(other)
        shapes = [x.shape for x in (self, other) if any(x.shape)] or [self.shape]
        expect(len(shapes) == 1 or shapes[0][1] == shapes[1][0])
        require(len(self.terms) * len(other.terms) <= 50_000, "a product has too many terms")
        both = product(self.terms.items(), other.terms.items())
        new = (((merged(sorted(s + t)), merged(u + v)), a * b) for ((s, u), a), ((t, v), b) in both)
        return collect(new, (shapes[0][0], shapes[-1][1]))


def collect(pairs: Any, shape: tuple[Any, Any] = (None, None)) -> Poly:
    sums = Counter[Any]()
    for term, coefficient in pairs:
        sums[term] += coefficient
    return Poly({term: total for term, total in sums.items() if total}, shape)


def merged(factors: Any) -> tuple[Any, ...]:
    done: list[Any] = []
    for base, power in factors:
        power += done.pop()[1] if done and done[-1][0] == base else 0
        done += [(base, power)] if power else []
    return tuple(done)


def atom(kind: str, name: Any, power: int = 1) -> Poly:
    return Poly({((((kind, name), power),), ()): 1})


def lift(x: Value, shape: tuple[Any, Any] = (None, None)) -> Poly:
    expect(isinstance(x, Poly) or isinstance(rational(x), int | Fraction))
    return x if isinstance(x, Poly) else collect([(((), ()), rational(x))], shape)


def is_plain(x: Value) -> bool:
    return all(map(is_plain, x)) if isinstance(x, tuple) else isinstance(x, Node | int | Fraction)


class SizeReader(reader.Reader):
    """It finds `gaps`, which are claimed to be >= 0 (PSD, of a matrix), and `givens`, which are."""

    declare: Any  # a subclass gives values to variables,
    meaning: Any  # and to the functions and operators that it knows

    def __init__(self, claim: Claim, sizes: list[str]) -> None:
        outline, program = claim.statement.outline, claim.statement.program(claim.cell)
        super().__init__(outline.definitions, limits.StepAllowance())
        self.givens, self.is_general = dict[str, Poly](), True  # while no size has mattered
        self.names = {name: atom("size", name) for name in sizes}
        expect(all(int(claim.cell.parameters[name]) > 0 for name in sizes))
        for name in outline.grid.keys() - sizes:
            uses = {use.id for entry in outline.grid[name] for use in entry.free_names()}
            require(not (sizes and uses & {*sizes, *self.definitions}), "a size sets a parameter")
            self.names[name] = grid.one_value(claim.cell.parameters[name], name).node
        for key, expression in outline.variables.items():
            with self.within(expression):
                domain, (args, options) = program.domains[key], self.arguments(expression.tree, {})
                is_pure, count = rational(options.pop("rank", 0)) == 1, options.get("count", 0)
                expect(is_plain((*options.values(),)))
                for tree, size in zip(expression.tree.args, args, strict=False):
                    self.is_general &= isinstance(tree, ast.Constant) or not is_plain(size)
                for k, name in enumerate(key.split(",")):
                    labels = [f"{name}[{i}]" for i in range(integer(count, ""))] or [name]
                    items = [self.declare(x, domain, args[k:] or args, is_pure) for x in labels]
                    listed = tuple if hasattr(domain, "labels") else Stack
                    self.names[name] = listed(items) if count else items[0]
        whole = claims.read_condition(self, outline.claims[0])
        # A comparison of sizes would be one more part here than in the cell, which has settled it.
        expect(len(whole.comparisons) == len(program.claim.comparisons))
        self.gaps = _gaps(part := claims.conjuncts([whole])[claim.part])
        require(bool(self.gaps) and not part.strict, "the claim is not one <=, >= or ==")
        for place, expression in enumerate(outline.assume, 1):
            with suppress(Refused, ValueError):  # to assume less is sound
                parts = claims.conjuncts([claims.read_condition(self, expression)])
                gaps = enumerate((gap for part in parts for gap in _gaps(part)), 1)
                self.givens |= {f"assumption {place}.{k}": gap for k, gap in gaps}

    def builtin(self, tree: ast.Call, name: str, args: list[Value], options: Any) -> Value:
        if name == "sum" and not options and not is_plain(args[0]):
            expect(isinstance(args[0], tuple) and not isinstance(args[0], Stack))
            return sum(map(lift, args[0]), lift(0))
        is_in_order = [*options] in ([], ["keep"], ["dims", "keep"])
        known = is_in_order and self.meaning(name, *args, *options.values())
        return known or super().builtin(tree, name, args, options)

    def operate(self, tree: ast.BinOp, a: Value, b: Value) -> Value:
        expect(Stack not in (type(a), type(b)))
        if is_plain((a, b)) or isinstance(a, tuple) or isinstance(b, tuple):
            return super().operate(tree, a, b)
        if known := self.meaning(op := type(tree.op).__name__, a, b):
            return known
        match op, a := lift(a), b := lift(b), [*b.terms.items()]:
            case "Add" | "Sub", *_:
                return a + b if op == "Add" else a - b
            case "Mult", *_ if not (any(a.shape) and any(b.shape)):
                return a * b
            case "Div", _, Poly(shape=(None, None)), [((below, ()), c)]:
                expect(all(kind in ("size", "log prime") for (kind, _), _ in below))  # so, above 0
                return a * Poly({(tuple((x, -t) for x, t in below), ()): 1 / Fraction(c)})
            case "Pow" | "BitXor", _, _, [(((), ()), int(t))] if not any(a.shape + b.shape):
                expect(0 < t < 100)
                return reduce(Poly.__mul__, [a] * t)
        raise self.blame(tree, "this is not a polynomial.")

    def negate(self, value: Value) -> Value:
        return super().negate(value) if is_plain(value) else lift(value) * -1

    def visit_Compare(self, tree: ast.Compare, scope: Any) -> Value:
        if is_plain(values := tuple(self.value(x, scope) for x in (tree.left, *tree.comparators))):
            return super().visit_Compare(tree, scope)
        links = [self.link(tree, place, *pair) for place, pair in enumerate(pairwise(values))]
        return logic.join(True, self.g, links)

    def link(self, tree: Any, place: int, *values: Value, is_part: bool = False) -> Comparison:
        """As 0 and some gaps. The language refuses to negate an order between those."""
        expect(relation := reader._RELATIONS.get(op := type(tree.ops[place])))
        a, b = values[::-1] if op in (ast.Gt, ast.GtE) else values
        is_order = relation in ("<=", "<")
        expect(gaps := self.meaning("<=", a, b) if is_order else [d := lift(b) - lift(a), d * -1])
        while divisors := [x for gap in gaps for s, _ in gap.terms for x, power in s if power < 0]:
            gaps = [gap * atom(*min(divisors)) for gap in gaps]
        return Comparison(lift(0), tuple(gaps), relation, "")  # type: ignore[arg-type]


def _gaps(x: Any) -> tuple[Poly, ...]:
    return x.larger if type(getattr(x, "larger", None)) is tuple and x.relation != "!=" else ()
