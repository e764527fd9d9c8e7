"""What a reader is told of the claim's sides at a witness."""

from proofs_check.errors import printable
from proofs_check.exact import Decision


def side_rows(decision: Decision) -> list[tuple[str, str]]:
    """Each with its label. For a claim of several parts, first the part that they are of."""
    rows = [("failing part", printable(decision.part)), *decision.sides.items()]
    rows += [("difference", decision.difference), ("at entry", ", ".join(map(str, decision.entry)))]
    return [(label, text) for label, text in rows if text]


def sides_text(decision: Decision) -> str:
    rows = {f"side {k}" if "claimed" in k else k: text for k, text in side_rows(decision)}
    rows.pop("difference", None)
    width = max(map(len, rows), default=0) + 1
    return "\n".join(f"{label + ':':<{width}} {text}" for label, text in rows.items())
