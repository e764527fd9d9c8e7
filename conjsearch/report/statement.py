"""The part of the page that says what was claimed."""

import copy
from collections.abc import Iterator

from conjsearch.advice.cells import describe, telling_cells
from conjsearch.report.markup import Content, Markup, tag
from conjsearch.report.mathml import Typesetter, fenced, listed, operator
from conjsearch.statements.quantities import Quantity
from proofs_check.language import Space, Statement
from proofs_check.language.description import claims_every_entry, declarations, notes
from proofs_check.language.joint import JointDomain
from proofs_check.language.reader import ENTRYWISE, JOINED


def statement_section(space: Space) -> Markup:
    """A space with no claim is that of a gap written in Python."""
    typesetter = Typesetter(space)
    claim, typed = tag("p", "A gap written as a Python function is never negative."), Markup()
    if isinstance(space, Quantity):
        side = copy.copy(space.outline.claims[0])  # the typesetter knows the shapes of its nodes
        side.tree = side.tree.left
        claim = tag("div.claim", tag("span.quiet", space.aim), typesetter.formula(side))
    elif isinstance(space, Statement):
        is_vector = claims_every_entry(space.region(space.cells[0]))
        remark = tag("span.quiet", "in every entry") if is_vector else ""
        claim = tag("div.claim", typesetter.formula(space.outline.claims[0]), remark)
        typed = tag("details", tag("summary", "As typed"), tag("pre", describe(space)))
    terms = [[tag("dt", label), tag("dd", text)] for label, text in _terms(space, typesetter)]
    legend = tag("p.quiet", " ".join(typesetter.legend))
    return tag("section", tag("h2", "Statement"), claim, tag("dl", terms), legend, typed)


def _terms(space: Space, typesetter: Typesetter) -> Iterator[tuple[str, Content]]:
    outline = space.outline
    cells = telling_cells(space)
    domains = space.region(cells[0]).domains
    for text, names in declarations(space):
        symbols = tag("math", listed(map(typesetter.symbol, ",".join(names).split(","))))
        field = "complex" if (domain := domains[names[0]]).complex else "real"
        field = domain.meaning if isinstance(domain, JointDomain) or domain.is_discrete else field
        if any(space.region(cell).domains[names[0]].rank for cell in cells):
            field += ", of at most that rank"
        label = "over" if isinstance(space, Quantity) else "for all"
        yield label, [symbols, " in ", tag("code", text), tag("span.quiet", f", {field}")]
    for assumption in outline.assume:
        yield "assuming", typesetter.formula(assumption)
    for name, definition in outline.definitions.items():
        head = [typesetter.symbol(name)]
        if definition.arguments is not None:
            head.append(fenced("(", listed(map(typesetter.symbol, definition.arguments)), ")"))
        yield "where", typesetter.formula(definition.body, *head, operator("="))
    for name, values in outline.grid.items():
        symbol = tag("math", typesetter.symbol(name))
        yield "at", [symbol, " = ", ", ".join(value.text for value in values)]
    for condition in outline.where:
        yield "provided", tag("code", condition.text)
    for text, remark in notes(space, cells):
        if remark not in (ENTRYWISE, JOINED):  # the formula itself marks those
            yield "here", tag("span.quiet", f"{text} {remark}")
