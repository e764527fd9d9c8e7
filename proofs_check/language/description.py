"""The statement as it was understood, for a person to check."""

import ast
import re
from collections.abc import Sequence

from proofs_check.domains import Domain
from proofs_check.graph import Comparison, Region, Relation
from proofs_check.language.grid import Cell
from proofs_check.language.messages import printable, quoted
from proofs_check.language.outline import is_joint
from proofs_check.language.reader import ENTRYWISE, JOINED
from proofs_check.language.statement import Space
from proofs_check.language.syntax import is_optimum

_LABELS = {ENTRYWISE: "Entrywise", JOINED: "Lists"}
# Any other character may be invisible, or pass for one of these. The Greek omicron is one such.
_PLAIN = re.compile(r"[A-Za-z0-9_α-ξπ-ωΓΔΘΛΞΠΣΦΨΩ]+")


def describe(space: Space, *read_in: Cell, claim: str = "") -> str:
    """The whole statement, and how it is read in some cells (by default the first).

    `claim` words what is claimed of a space that is no statement.
    """
    outline, cells = space.outline, space.cells
    shown = read_in or cells[:1]
    regions = [space.region(cell) for cell in shown]
    rows = [("Title", space.title), ("Source", space.source)]
    is_vector = any(map(claims_every_entry, regions))
    rows += [("Claim", c.text + " (in every entry)" * is_vector) for c in outline.claims]
    rows.append(("Claim", claim))
    for text, names in declarations(space):
        meanings = _meanings([region.domains[names[0]] for region in regions])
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
    remarks = [(_LABELS.get(r, "Here"), f"{text} {r}") for text, r in notes(space, shown)]
    rows += [row for label in (*_LABELS.values(), "Here") for row in remarks if row[0] == label]
    own = _own_names(space)
    hidden = [name for name in own if name in outline.builtins]
    rows += [("Shadowed", f"{name} is the statement's own, not the built-in") for name in hidden]
    rows += [("Spelling", f"{name} is {name!a}") for name in own if not _PLAIN.fullmatch(name)]

    lines, previous = [], ""
    for label, text in rows:
        if text.strip():
            heading = label if label != previous else ""
            lines.append(f"{heading:<10} {printable(' '.join(text.split()))}")
            previous = label
    return "\n".join(lines)


def claims_every_entry(region: Region) -> bool:
    """Whether its claim is one inequality between vectors. Notes tell of other arrays."""
    if not isinstance(claim := getattr(region, "claim", None), Comparison):
        return False
    return bool(claim.larger.shape) and claim.relation in (Relation.AT_MOST, Relation.BELOW)


def declarations(space: Space) -> list[tuple[str, list[str]]]:
    """The text of each domain, with the variables that range over it."""
    groups: dict[tuple[str, str], list[str]] = {}
    for name, domain in space.outline.variables.items():
        groups.setdefault((domain.text, name * is_joint(domain)), []).append(name)
    return [(text, names) for (text, _), names in groups.items()]


def notes(space: Space, cells: Sequence[Cell]) -> list[tuple[str, str]]:
    """Each piece of text that could be taken another way, with a remark on how it is read."""
    return list(dict.fromkeys(note for cell in cells for note in space.region(cell).notes))


def named_entrywise(space: Space, cells: Sequence[Cell]) -> str:
    """Words for a verdict's line that name what is read entry by entry, or nothing."""
    texts = [quoted(text) for text, remark in notes(space, cells) if remark == ENTRYWISE]
    more = f" and {len(texts) - 3} more" if len(texts) > 3 else ""
    return f"with {', '.join(texts[:3])}{more} read entrywise" if texts else ""


def _meanings(domains: Sequence[Domain]) -> str:
    """Of one declaration, which may differ from cell to cell."""
    text = "; or ".join(dict.fromkeys(domain.meaning for domain in domains))
    ranks = sorted({domain.rank for domain in domains if domain.rank is not None})
    if len(ranks) == 1 and all(domain.rank for domain in domains):
        return f"{text}, of rank at most {ranks[0]}"
    return text + ", of rank at most that given" * bool(ranks)


def _own_names(space: Space) -> dict[str, None]:
    """Every name that the statement binds, arguments and loop variables included."""
    outline = space.outline
    names = dict.fromkeys(outline.tables)
    expressions = [*outline.claims, *outline.assume, *outline.where, *outline.variables.values()]
    for definition in outline.definitions.values():
        names |= dict.fromkeys(definition.arguments or ())
        expressions.append(definition.body)
    for node in (node for e in dict.fromkeys(expressions) for node in ast.walk(e.tree)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names[node.id] = None
        elif is_optimum(node):
            names |= {inner.arg: None for inner in node.keywords if inner.arg}
    return names
