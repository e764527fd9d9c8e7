"""A sum of known inequalities between entropies, for a person to read."""

from fractions import Fraction

from conjsearch.provers.entropy.prover import is_renaming
from conjsearch.provers.form_text import equation, filled, joined, listed, signed, symbol, terms_of
from conjsearch.provers.passages import Display, Formula, Paragraph, Passage
from conjsearch.provers.readings import described
from proofs_check.proofs.entropy import EntropyReader, H, information
from proofs_check.proofs.sizes import Poly
from proofs_check.proofs.steps import Claim, Step


def tell(claim: Claim, step: Step) -> Passage:
    reader, what = described(EntropyReader, claim, step["sizes"])
    passage: Passage = [_parts(whole, parts) for whole, parts in reader.parts.items()]
    for copy in step["copies"]:
        passage.append(_copy(copy))
        reader.size_of |= {
            x: reader.size_of[y] for x, y in zip(copy["as"], copy["of"], strict=True)
        }
    for gap, terms in zip(reader.gaps, step["sums"], strict=True):
        passage += _sum(reader, what, step["copies"], gap, terms)
    return passage


def _parts(whole: str, parts: list[str]) -> Paragraph:
    return ["Call the parts of ", symbol(whole), ", in order, ", listed(parts), "."]


def _copy(copy: Step) -> Paragraph:
    new, old, over = copy["as"], copy["of"], copy["over"]
    return [
        *("By the copy lemma, we may add ", listed(new), " so that ", listed(new + over)),
        *(" have the same joint distribution as ", listed(old + over), ", and "),
        filled("%s = 0", "%s = 0", _information(new, old + copy["apart"], over)),
        ".",
    ]


def _information(a: list[str], b: list[str], given: list[str]) -> Formula:
    is_entropy = {*a} <= {*b} or {*b} <= {*a}
    shown = [listed(a if len(a) < len(b) else b)] if is_entropy else [listed(a), listed(b)]
    inside = joined([joined(shown, "; ", "; "), listed(given)], " | ", r" \mid ")
    template = "H(%s)" if is_entropy else "I(%s)"
    return filled(template, template, inside)


def _bracketed(form: Poly) -> Formula:
    return filled("[%s]", r"\left[%s\right]", joined(terms_of(form)))


def _sum(
    reader: EntropyReader, what: str, copies: list[Step], gap: Poly, terms: list[Step]
) -> Passage:
    independent = {f"independence of {','.join(copy['as'])}": copy for copy in copies}
    rest, shown, reasons = gap, [], dict[str, None]()
    for term in terms:
        by, sets, weight = term["by"], term.get("sets", []), Fraction(term["weight"])
        if copy := independent.get(by):
            sets, weight = [copy["as"], copy["of"] + copy["apart"], copy["over"]], -weight
        if copy or by == "submodularity":
            fact, part = information(*sets), _information(*sets)
        else:
            fact = H(sets[0]) - H(sets[1]) if by == "copy" else reader.fact(by, sets, [])
            part = _bracketed(fact)
        rest -= fact * weight
        if not is_renaming(by):
            shown.append((weight, part))
            reasons[_reason(by, reader.is_quantum)] = None
    shown += [(Fraction(1), _bracketed(rest))] if rest.terms else []
    if not shown:
        return [["In terms of joint entropies, the two sides are the same."]]
    identity = Display(equation(terms_of(gap), signed(shown)))
    opening = f"In terms of joint entropies, {what} is"
    why = ": " + "; ".join(reasons) if reasons else ""
    return [[opening, identity, f"No term on the right is negative{why}."]]


def _reason(by: str, is_quantum: bool) -> str:
    match by.split()[0]:
        case "submodularity" if is_quantum:
            return "a mutual information is at least 0, by strong subadditivity"
        case "submodularity":
            return "entropies and mutual informations are at least 0"
        case "weak":
            return "H(A,C) + H(B,C) is at least H(A) + H(B), by weak monotonicity"
        case "size":
            return "an entropy is at most the logarithm of the size"
        case "purity":
            return "a pure state has entropy 0"
        case "copy" | "independence":
            return "the terms that come from a copy are 0"
    return "what was assumed is in brackets"
