"""The part of the page that says what was claimed."""

from collections.abc import Iterator

from conjsearch.advice import describe, telling_cells
from conjsearch.report.markup import Content, Markup, tag
from conjsearch.report.mathml import Typesetter, fenced, listed, operator
from proofs_check.language import Statement
from proofs_check.language.description import notes


def statement_section(statement: Statement, is_function: bool) -> Markup:
    typesetter = Typesetter(statement)
    if is_function:
        claim = tag("p", "A gap written as a Python function is never negative.")
    else:
        is_vector = statement.program(statement.cells[0]).claim.larger.shape
        remark = tag("span.quiet", "in every entry") if is_vector else ""
        claim = tag("div.claim", typesetter.formula(statement.outline.claims[0]), remark)
    terms = [[tag("dt", label), tag("dd", text)] for label, text in _terms(statement, typesetter)]
    typed = tag("details", tag("summary", "As typed"), tag("pre", describe(statement)))
    return tag(
        "section",
        tag("h2", "Statement"),
        claim,
        tag("dl", terms),
        tag("p.quiet", " ".join(typesetter.legend)),
        "" if is_function else typed,
    )


def _terms(statement: Statement, typesetter: Typesetter) -> Iterator[tuple[str, Content]]:
    outline = statement.outline
    cells = telling_cells(statement)
    domains = statement.program(cells[0]).domains
    for text in dict.fromkeys(domain.text for domain in outline.variables.values()):
        names = [name for name, domain in outline.variables.items() if domain.text == text]
        symbols = tag("math", listed(map(typesetter.symbol, names)))
        field = "complex" if domains[names[0]].complex else "real"
        if any(statement.program(cell).domains[names[0]].rank for cell in cells):
            field += ", of at most that rank"
        yield "for all", [symbols, " in ", tag("code", text), tag("span.quiet", f", {field}")]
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
    for label, remark in notes(statement, cells):
        if label == "Here":  # the formula itself marks what is entrywise
            yield "here", tag("span.quiet", remark)
