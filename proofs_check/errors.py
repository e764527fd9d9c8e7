"""The error that both commands and Python callers see for input at fault."""


class BadInput(ValueError):
    """The user's input is at fault. The message names the cause; commands exit with status 2."""


def printable(text: str) -> str:
    """The text with every control and formatting character written as an escape."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
