"""An inequality between traces of words or in the Löwner order, as a sum of Hermitian squares."""

from fractions import Fraction
from functools import cache, partial, reduce
from itertools import product
from typing import Any

from proofs_check.domains import SETS, C
from proofs_check.proofs.sizes import Poly, SizeReader, Tagged, atom, collect, expect, lift, merged
from proofs_check.proofs.steps import Claim, Step, Support, rational, require


class WordReader(SizeReader):
    """A vector is a column, or a row once it is conjugated. A real one may be turned over."""

    def __init__(self, claim: Claim, sizes: list[str]) -> None:
        self.letters, self.units = dict[str, Any](), set[Any]()  # and the words that have trace 1
        self.is_real = not any(domain.complex for domain in claim.program.domains.values())
        self.word = cache(self._word)
        super().__init__(claim, sizes)
        for name, G in [*self.givens.items()]:
            if G.shape[0] and G.shape[0] == G.shape[1] and ((), ()) not in G.terms:
                self.givens[f"trace less {name}"] = self.trace(G) * lift(1, G.shape) - G
        self.givens["1"] = lift(1)

    def declare(self, x: str, domain: Any, sizes: Any, is_pure: bool) -> Poly:
        has, axes = domain.constraints, SETS[domain.kind].shape
        if not domain.member_shape:  # a scalar, whose only arguments are any bounds
            t, low = atom("scalar", x), [0] if has & {C.NONNEGATIVE, C.POSITIVE} else []
            for k, end in enumerate(sizes or low):
                self.givens[f"{('lower', 'upper')[k]} bound of {x}"] = (t - lift(end)) * (-1) ** k
            return t
        axes = "n" if axes == "*" and len(sizes) == 1 else axes
        expect(axes in ("n", "nn", "mn") and not hasattr(domain, "labels"))
        shape = lift(sizes[0]), None if axes == "n" else lift(sizes[axes == "mn"])
        other = x if C.HERMITIAN in has or domain.kind == "orthogonal" else f"{x}.H"
        self.letters[other] = x, 1, shape[::-1], has  # the adjoint's letter and power come first
        self.letters[x] = other, -1 if domain.kind == "orthogonal" else 1, shape, has
        X, Y = self.word(x), self.adjoint(self.word(x))
        facts = {x: X} if C.PSD in has else {f"{x}.H {x}": Y * X, f"{x} {x}.H": X * Y}
        if has & {C.UNIT_TRACE, C.UNIT_LENGTH}:
            self.units |= {self.cycle(word) for G in facts.values() for _, word in G.terms}
        if has & {C.BELOW_IDENTITY, C.CONTRACTION, C.ORTHONORMAL_COLUMNS}:
            facts |= {f"1 - {name}": lift(1, G.shape) - G for name, G in facts.items()}
        facts |= {f"rows of {x}": lift(1, shape[:1] * 2), f"columns of {x}": lift(1, shape[1:] * 2)}
        self.givens |= {name: G for name, G in facts.items() if any(G.shape)}
        return X

    def _word(self, text: str) -> Poly:
        value = lift(1)
        for x, _, power in (token.partition("^") for token in text.split()):
            t, (_, sign, shape, has) = rational(power or 1), self.letters[x]
            is_whole = t % 1 == 0 and shape[0] == shape[1] and (t > 0 or sign < 0)
            expect(t == 1 or is_whole or (t > 0 and C.PSD in has) or C.DEFINITE in has)
            value = self.dot(value, Poly({((), merged([(x, t if t % 1 else int(t))])): 1}, shape))
        return value

    def dot(self, a: Poly, b: Poly) -> Poly:
        return ab if any((ab := a * b).shape) else self.trace(ab)

    def reverse(self, word: Any) -> Any:
        return tuple((self.letters[x][0], self.letters[x][1] * t) for x, t in reversed(word))

    def cycle(self, word: Any) -> Any:
        while len(word) > 1 and word[0][0] == word[-1][0]:
            word = merged(word[-1:] + word[:-1])
        words = (word, self.reverse(word))[: 1 + self.is_real]  # all their turns have one trace
        return min((w[k:] + w[:k] for w in words for k in range(len(w))), default=())

    def adjoint(self, X: Poly) -> Poly:
        terms = {}
        for (scalars, word), c in X.terms.items():
            s = (((k, self.cycle(self.reverse(w)) if k == "tr" else w), t) for (k, w), t in scalars)
            terms[tuple(sorted(s)), self.reverse(word)] = c
        return Poly(terms, X.shape[::-1])

    def trace(self, X: Poly) -> Poly:
        expect(X.shape[0] == X.shape[1])
        terms: list[Any] = []
        for (scalars, word), c in X.terms.items():
            self.is_general &= bool(word) or not any(X.shape)
            value = 1 if (w := self.cycle(word)) in self.units else atom("tr", w)
            terms += (Poly({(scalars, ()): c}) * (value if w else X.shape[0] or 1)).terms.items()
        return collect(terms)

    def meaning(self, name: str, *args: Any) -> Any:
        match name, *args:
            case "eye", n:
                return lift(1, (lift(n), lift(n)))
            case "tr", Poly() as X:
                return self.trace(X)
            case "MatMult", Poly(shape=(m, n)) as X, Poly(shape=(p, q)) as Y:
                X = self.adjoint(X) if self.is_real and m and not n else X
                Y = self.adjoint(Y) if self.is_real and q and not p else Y
                return X.shape[1] and Y.shape[0] and self.dot(X, Y)
            case "matprod", [Poly(), *_] as factors:
                return reduce(partial(self.meaning, "MatMult"), factors)
            case "powm" | "BitXor", Poly(shape=(Poly(), Poly())) as X, int(t) if 0 < t < 100:
                return reduce(self.dot, [X] * t)
            case "powm" | "BitXor", Poly() as X, int() | Fraction() as t:
                return next((self.word(f"{x}^{t}") for x in self.letters if self.word(x) == X), 0)
            case "inv" | "sqrtm", X:
                return self.meaning("powm", X, -1 if name == "inv" else Fraction(1, 2))
            case ".H" | ".T" | "transpose", Poly() as X if self.is_real or name == ".H":
                return self.adjoint(X)
            case "real" | ".real", Poly(shape=(None, None)) as x:
                return (x + self.adjoint(x)) * Fraction(1, 2)
            case ("abs", Poly(shape=(None, None))) | ("norm" | "frobenius", _) | ("schatten", _, 2):
                return Tagged("root", self.trace(self.dot(self.adjoint(X := lift(args[0])), X)))
            case "Pow" | "BitXor", Tagged("root", square), 2:
                return square
            case "Mult" | "<=", Tagged("root", a), Tagged("root", b):
                return Tagged("root", a * b) if name == "Mult" else [b - a]
            case ("eig", Poly() as X) | ("min" | "max", Tagged("eig", X)):
                return Tagged(name, X)
            case ("<=", c, Tagged("eig" | "min", X)) | ("<=", Tagged("eig" | "max", X), c):
                return [(X - lift(1, X.shape) * c) * (1 if c is args[0] else -1)]
            case "<=", a, b if not any(lift(a).shape + lift(b).shape):
                return [lift(b) - lift(a)]

    def visit_Attribute(self, tree: Any, scope: Any) -> Any:
        return lift(self.meaning(f".{tree.attr}", self.value(tree.value, scope)))

    def subscript(self, tree: Any, value: Any, parts: tuple, keep_matrix: bool) -> Any:
        end = parts in ((0,), (-1,)) and self.meaning("min" if parts[0] else "max", value)
        return end or super().subscript(tree, value, parts, keep_matrix)

    def pairing(self, factors: Any, left: Any, right: Any) -> Poly:
        """The product of tr(P uᴴ Q v) over the factors, of which the first may be just uᴴ Q v."""
        value = lift(1)
        for place, ((P, Q), *texts) in enumerate(zip(factors, left, right, strict=True)):
            Q, words = self.givens[Q], map(self.word, texts)
            u, v = words if any(Q.shape) else map(self.trace, words)
            M = self.dot(self.dot(self.adjoint(u), Q), v)
            value *= M if (place, P) == (0, None) else self.trace(self.dot(self.givens[P], M))
        return value


def check(claim: Claim, step: Step) -> Support:
    reader = WordReader(claim, step["sizes"])
    for gap, blocks in zip(reader.gaps, step["sums"], strict=True):
        terms = [*(gap * -1).terms.items()]
        for block in blocks:
            rows = [[*map(rational, [x["weight"], *x["vector"]])] for x in block["squares"]]
            require(all(row[0] >= 0 for row in rows), "a weight is negative")
            for (i, u), (j, v) in product(enumerate(block["basis"], 1), repeat=2):
                expect((entry := reader.pairing(block["factors"], u, v)).shape == gap.shape)
                terms += (entry * sum(row[0] * row[i] * row[j] for row in rows)).terms.items()
        require(not collect(terms).terms, "the squares do not add up to the gap")
    return Support(frozenset(step["sizes"]), reader.is_general)
