"""The statement as it was understood, for a person to check."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from proofs_check.domains import Constraint, Domain
from proofs_check.graph import Program
from proofs_check.language.conventions import MEANINGS, Reading
from proofs_check.language.functions import CONSTANTS, FUNCTIONS
from proofs_check.language.grid import Cell
from proofs_check.language.messages import printable, quoted
from proofs_check.language.sets import KINDS
from proofs_check.language.statement import Space

_LABELS = {Reading.ENTRYWISE: "Entrywise", Reading.LIST: "Lists"}
# Any other character may be invisible, or pass for one of these. The Greek omicron is one such.
_PLAIN = re.compile(r"[A-Za-z0-9_α-ξπ-ωΓΔΘΛΞΠΣΦΨΩ]+")


def describe(statement: Space, *read_in: Cell, claim: str = "") -> str:
    """The whole statement, and how it is read in some cells (by default the first).

    `claim` words what is claimed of a space that is no statement.
    """
    outline, cells = statement.outline, statement.cells
    programs = [statement.region(cell) for cell in read_in or cells[:1]]
    rows = [("Title", statement.title), ("Source", statement.source)]
    is_vector = any(isinstance(p, Program) and p.claim.larger.shape for p in programs)
    rows += [("Claim", c.text + " (in every entry)" * is_vector) for c in outline.claims]
    rows.append(("Claim", claim))
    groups: dict[str, list[str]] = {}
    for name, expression in outline.variables.items():
        groups.setdefault(expression.text, []).append(name)
    for text, names in groups.items():
        meanings = _meanings([program.domains[names[0]] for program in programs])
        rows.append(("For all", f"{', '.join(names)} in {text}: {meanings}"))
    rows += [("Assuming", expression.text) for expression in outline.assume]
    for name, definition in outline.definitions.items():
        arguments = "" if definition.arguments is None else f"({', '.join(definition.arguments)})"
        rows.append(("Defining", f"{name}{arguments} = {definition.body.text}"))
    for name, values in outline.grid.items():
        rows.append(("Grid", f"{name} = {', '.join(value.text for value in values)}"))
    rows += [("Grid", f"where {expression.text}") for expression in outline.where]
    if len(cells) > 1:
        rows.append(("Grid", f"{len(cells):,} cells"))
    rows += notes(statement, read_in or cells[:1])
    own = _own_names(statement)
    hidden = [name for name in own if name in FUNCTIONS or name in CONSTANTS]
    rows += [("Shadowed", f"{name} is the statement's own, not the built-in") for name in hidden]
    rows += [("Spelling", f"{name} is {name!a}") for name in own if not _PLAIN.fullmatch(name)]

    lines, previous = [], ""
    for label, text in rows:
        if text.strip():
            lines.append(
                f"{label if label != previous else '':<10} {printable(' '.join(text.split()))}"
            )
            previous = label
    return "\n".join(lines)


def notes(statement: Space, cells: Sequence[Cell]) -> Iterator[tuple[str, str]]:
    """A label and a remark for each piece of the statement that could be taken another way."""
    readings = dict.fromkeys(r for cell in cells for r in statement.elaboration(cell).readings)
    for kind, label in _LABELS.items():
        yield from ((label, f"{text} ({kind.value})") for it, text in readings if it is kind)
    for reading, text in readings:
        if reading is Reading.FUNCTION:
            yield "Here", f"{text} {MEANINGS[text]}"
        elif reading not in _LABELS:
            yield "Here", f"{text} {reading.value}"


def named_entrywise(statement: Space, cells: Sequence[Cell]) -> str:
    """Words for a verdict's line that name what is read entry by entry, or nothing."""
    readings = dict.fromkeys(r for cell in cells for r in statement.elaboration(cell).readings)
    texts = [quoted(text) for reading, text in readings if reading is Reading.ENTRYWISE]
    more = f" and {len(texts) - 3} more" if len(texts) > 3 else ""
    return f"with {', '.join(texts[:3])}{more} read entrywise" if texts else ""


def _meanings(domains: Sequence[Domain]) -> str:
    """Of one declaration, which may differ from cell to cell."""
    text = "; or ".join(dict.fromkeys(map(_meaning, domains)))
    ranks = sorted({domain.rank for domain in domains if domain.rank is not None})
    if len(ranks) == 1 and all(domain.rank for domain in domains):
        return f"{text}, of rank at most {ranks[0]}"
    return text + ", of rank at most that given" * bool(ranks)


def _meaning(domain: Domain) -> str:
    parts = ["complex" if domain.complex else "real", KINDS[domain.kind].meaning]
    if Constraint.ZERO_DIAGONAL in domain.constraints:
        parts.append("zero diagonal")
    if domain.kind == "symmetric":
        parts[1] = "Hermitian" if domain.complex else "symmetric"
    if domain.count is not None:
        parts.append("in each member of the stack")
    return ", ".join(parts)


def _own_names(statement: Space) -> dict[str, None]:
    """Every name that the statement binds, arguments and loop variables included."""
    outline = statement.outline
    names = dict.fromkeys(outline.tables)
    expressions = [*outline.claims, *outline.assume, *outline.where, *outline.variables.values()]
    for definition in outline.definitions.values():
        names |= dict.fromkeys(definition.arguments or ())
        expressions.append(definition.body)
    for expression in dict.fromkeys(expressions):
        names |= dict.fromkeys(expression.loop_names())
    return names
