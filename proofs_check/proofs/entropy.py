"""A linear inequality between entropies, as a sum of known ones with weights >= 0."""

from functools import reduce
from typing import Any

from flint import fmpz

from proofs_check.language.builder import integers
from proofs_check.language.joint import _flat
from proofs_check.proofs.sizes import Poly, SizeReader, Tagged, atom, expect, is_plain, lift
from proofs_check.proofs.steps import Claim, Step, Support, rational, require


def H(*groups: Any) -> Poly:
    return atom("H", labels) if (labels := tuple(sorted(set().union(*groups)))) else lift(0)


def information(a: Any, b: Any, given: Any) -> Poly:
    return H(a, given) + H(b, given) - H(a, b, given) - H(given)


class EntropyReader(SizeReader):
    """Separate variables count as independent parts of one whole, quantum if any of them is."""

    def __init__(self, claim: Claim, sizes: list[str]) -> None:
        self.size_of, self.parts, self.is_quantum = dict[str, Poly](), dict[str, Any](), False
        super().__init__(claim, sizes)

    def declare(self, label: str, domain: Any, sizes: Any, is_pure: bool) -> Tagged:
        expect(domain.kind in ("simplex", "density", "ket"))
        self.is_quantum |= domain.kind != "simplex"
        self.size_of[label], whole = lift(sizes[0]), getattr(domain, "labels", [label])
        if is_pure or domain.kind == "ket":
            self.givens[f"purity of {','.join(whole)}"] = H(whole) * -1
        return Tagged("distribution" if domain.kind == "simplex" else "state", (label,))

    def meaning(self, name: str, *args: Any) -> Any:
        match name, *args:
            case "H" | "I", *_:  # the cell's own reading has checked the arguments
                groups, mark = {x: list[str]() for x in ("", ";", "|")}, ""
                for x in _flat(self.g, args):
                    groups[mark := x if isinstance(x, str) else mark] += getattr(x, "content", ())
                return information(groups[""], groups[";" if name == "I" else ""], groups["|"])
            case ("entropy", Tagged("distribution" | "eig")) | ("von_neumann", Tagged("state")):
                return H(args[0].content)
            case "eig", Tagged("state", labels):
                return Tagged("eig", labels)
            case ("marginal", Tagged("distribution"), _, _) | ("ptrace", Tagged("state"), _, _):
                labels, sizes = args[0].content, [*map(lift, _flat(self.g, args[1:2]))]
                if len(labels) == 1 and "." not in (x := labels[0]):  # a whole variable
                    expect(reduce(Poly.__mul__, sizes) == self.size_of[x])
                    labels = self.parts.setdefault(x, [f"{x}.{i}" for i in range(len(sizes))])
                    self.size_of = dict(zip(labels, sizes, strict=False)) | self.size_of
                    self.givens |= {f"parts of {x}": (d := H(labels) - H([x])), f"all {x}": d * -1}
                expect([self.size_of[x] for x in labels] == sizes)  # it is divided in one way
                return Tagged(args[0].kind, tuple(labels[i] for i in integers(args[2], "")))
            case "log" | "log2", x if len(lift(x).terms) == 1:
                [((scalars, _), c)] = lift(x).terms.items()
                expect(0 < c == int(c) < 1e19 and all(s[0] == "size" and k > 0 for s, k in scalars))
                logs = [atom("log prime", int(p)) * k for p, k in fmpz(int(c)).factor()]
                logs += [atom("log size", size) * k for (_, size), k in scalars]
                return sum(logs, lift(0)) * (atom("log prime", 2, -1) if name == "log2" else 1)
            case ("min" | "max", [*items]) | ("min" | "max" | "abs", *items) if not is_plain(args):
                forms = *map(lift, items), *(lift(x) * -1 for x in items if name == "abs")
                return Tagged("min" if name == "min" else "max", forms)
            case "<=", a, b:
                lows = args[0].content if getattr(a, "kind", "") == "max" else [lift(a)]
                highs = args[1].content if getattr(b, "kind", "") == "min" else [lift(b)]
                return [high - low for low in lows for high in highs]

    def fact(self, by: str, sets: Any, copied: Any) -> Poly:
        """What is >= 0 by this reason."""
        labels = [label for group in sets for label in group]
        require(self.size_of.keys() - self.parts >= {*labels}, "a term has an unknown part")
        require(len({*labels}) == len(labels) or not self.is_quantum, "subsystems overlap")
        match by, *sets:
            case "submodularity", a, b, c:
                return information(a, b, c)
            case "weak monotonicity", a, b, c:
                return H(a, c) + H(b, c) - H(a) - H(b)
            case "size", [label]:  # `log` takes only whole numbers, as the cell may not read it
                self.is_general = False
                return lift(self.meaning("log", self.size_of[label])) - H([label])
            case "copy", a, b if any({*zip(a, b, strict=True)} <= pairs for pairs in copied):
                return H(a) - H(b)
        return self.givens[by]


def check(claim: Claim, step: Step) -> Support:
    reader, copied = EntropyReader(claim, step["sizes"]), []
    for copy in step["copies"]:  # new variables, which go with `over` as the old do
        new, old, over, apart = ([*copy[key]] for key in ("as", "of", "over", "apart"))
        known, named = reader.size_of.keys(), [*new, *old, *over, *apart]
        is_valid = known - reader.parts >= {*old, *over, *apart} and known.isdisjoint(new)
        require(is_valid and len({*named}) == len(named) and not reader.is_quantum, "no such copy")
        reader.size_of |= {x: reader.size_of[y] for x, y in zip(new, old, strict=True)}
        copied += [{*zip(a + over, b + over, strict=True)} for a, b in ((old, new), (new, old))]
        reader.givens[f"independence of {','.join(new)}"] = information(new, old + apart, over) * -1
    for rest, terms in zip(reader.gaps, step["sums"], strict=True):
        for term in terms:
            require((weight := rational(term["weight"])) >= 0, "a weight is negative")
            rest -= reader.fact(term["by"], term.get("sets", []), copied) * weight
        is_constant = all(kind != "H" for scalars, _ in rest.terms for (kind, _), _ in scalars)
        require(is_constant and min(rest.terms.values(), default=0) >= 0, "the sum is not the gap")
    classical = ("Shannon's inequalities", "the copy lemma")[: 1 + bool(copied)]
    assumes = ("strong subadditivity", "weak monotonicity") if reader.is_quantum else classical
    return Support(frozenset(step["sizes"]), reader.is_general, assumes)
