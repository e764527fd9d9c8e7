"""Wording errors: where the fault lies, what was probably meant, and text that is safe to print."""

from collections.abc import Iterable


class Fault(Exception):
    """A fault found below the level of the text. The reader of the text adds the place."""


def printable(text: str) -> str:
    """The text with every control and formatting character written as an escape."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(value: object) -> str:
    text = printable(value[:80] if isinstance(value, str) else str(value)[:80])
    return f"`{text if len(text) <= 60 else text[:57] + '...'}`"


def nearest(name: str, names: Iterable[str]) -> str:
    """A sentence offering the closest of `names`, with a space before it, or nothing."""
    from difflib import get_close_matches

    by_lowercase = {known.lower(): known for known in names}
    matches = get_close_matches(name[:80].lower(), by_lowercase, n=1)
    return f" Did you mean {quoted(by_lowercase[matches[0]])}?" if matches else ""


def misspelling(name: str, names: Iterable[str]) -> str:
    """A sentence offering the one of `names` that this is a slip for, or nothing.

    A name that is merely close may mean something else: `nsd` is not `psd`, nor `sinc` `sin`.
    """
    matches = {known for known in names if _is_slip(name.lower(), known.lower())}
    return f" Did you mean {quoted(matches.pop())}?" if len(matches) == 1 else ""


def _shared_start(a: str, b: str) -> int:
    return next(k for k in range(len(a) + 1) if k == len(a) or a[k] != b[k : k + 1])


def _is_slip(typed: str, known: str) -> bool:
    start = _shared_start(typed, known)
    end = _shared_start(typed[start:][::-1], known[start:][::-1])
    wrong, right = typed[start : len(typed) - end], known[start : len(known) - end]
    if not (wrong or right):
        return True
    if not start or any(character.isdigit() for character in wrong + right):
        return False
    is_swap = len(wrong) == 2 and wrong == right[::-1]
    is_doubled = not right and wrong == typed[start - 1] and len(known) > 2
    # In a short name, or at the end of one, another letter tends to make another function.
    is_inside = max(len(wrong), len(right)) == 1 and len(known) >= (6 if end else 8)
    return is_swap or is_doubled or is_inside


def underline(text: str, start: int, end: int) -> str:
    """Two lines: the text around a span, and carets under the span."""
    end = min(end, start + 70)
    before = ("..." if start > 40 else "") + printable(text[max(start - 40, 0) : start])
    span = printable(text[start:end])
    after = printable(text[end : end + 40]) + ("..." if len(text) > end + 40 else "")
    return f"    {before}{span}{after}\n    {' ' * len(before)}{'^' * max(len(span), 1)}"


def shape_name(shape: tuple[int, ...]) -> str:
    if not shape:
        return "a scalar"
    if len(shape) == 1:
        return f"a vector of length {shape[0]}"
    return f"a {' x '.join(map(str, shape))} {'matrix' if len(shape) == 2 else 'array'}"
