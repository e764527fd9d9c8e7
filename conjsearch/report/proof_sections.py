"""The parts of the page that tell of proofs, which have just been checked again."""

from collections.abc import Iterator

from conjsearch.provers.printing import as_text
from conjsearch.report import proofs
from conjsearch.report.markup import Markup, tag
from conjsearch.report.text import MOST_LISTED
from conjsearch.store.proving import Proving

MOST_CHARACTERS = 200_000  # of one text on the page


def proving_verdict(run: Proving) -> Markup:
    """Of a run that has no counterexample."""
    scope = "for every size" if run.scope == "every size" else "in every cell of the grid"
    heading, state, meaning = {
        "proved": ("Proved", "proved", f"The claim is proved {scope}, in exact arithmetic."),
        "no-proof": ("No proof", "inconclusive", "The claim is not proved. It may still be true."),
        "open": ("Open", "inconclusive", "The claim is neither proved nor refuted."),
    }[run.verdict]
    if run.verdict == "proved" and not run.statement.cells[0].parameters and run.scope == "cells":
        meaning = "The claim is proved, in exact arithmetic."
    remarks = [proofs.proved_cells(run) * (run.verdict != "proved"), *proofs.caveats(run)]
    return tag(
        f"div.verdict.is-{state}",
        tag("strong", heading),
        tag("div", tag("p", meaning), (tag("p", text) for text in remarks if text)),
    )


def proof_sections(run: Proving) -> Iterator[Markup]:
    found = proofs.in_order(run)
    if found:
        shown = [
            [tag("p", proofs.conclusion(proof)), _long(as_text(proofs.passage_of(proof)))]
            for proof in found[:MOST_LISTED]
        ]
        more = f" The first {MOST_LISTED} of {len(found):,} are shown." * (len(shown) < len(found))
        yield tag(
            "section",
            tag("h2", "Proofs" if found[1:] else "Proof"),
            shown,
            tag("details", tag("summary", "As LaTeX"), _long(proofs.full_latex(run))),
            tag("p.quiet", f"Each proof was checked again when this page was written.{more}"),
        )
    if run.setbacks and run.verdict != "refuted":
        lists = [
            [tag("p", f"No proof{where}:"), tag("ul", (tag("li", line) for line in lines))]
            for where, lines in proofs.reasons(run)
        ]
        yield tag("section", tag("h2", "What each method achieved"), lists)


def _long(text: str) -> Markup:
    rest = f"\n... The rest is in {proofs.TEXT_FILE} and {proofs.LATEX_FILE}."
    return tag("pre", text[:MOST_CHARACTERS] + rest * (len(text) > MOST_CHARACTERS))
