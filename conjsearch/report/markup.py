"""HTML in which text is escaped unless it is already markup."""

from collections.abc import Iterable
from html import escape


class Markup(str):
    """Safe to put in a page as it is."""


Content = str | Iterable["Content"]


def _safe(item: Content) -> str:
    if not isinstance(item, str):
        return "".join(map(_safe, item))
    if isinstance(item, Markup):
        return item
    # Control characters could reorder the text around them, and lone surrogates have no UTF-8.
    if not item.isprintable():
        item = "".join(c if c.isprintable() or c.isspace() else ascii(c)[1:-1] for c in item)
    return escape(item)


def tag(name: str, /, *content: Content, **attributes: str | int) -> Markup:
    """An element. `name` may end in classes, as in "td.refuted"."""
    name, *classes = name.split(".")
    if classes:
        attributes = {"class": " ".join(classes), **attributes}
    written = "".join(f' {key}="{_safe(str(value))}"' for key, value in attributes.items())
    return Markup(f"<{name}{written}>{_safe(content)}</{name}>")
