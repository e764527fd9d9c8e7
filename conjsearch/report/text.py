"""What the accounts in plain text share."""

import shlex
import textwrap
from collections.abc import Sequence
from pathlib import Path

MOST_LISTED = 12  # cells or files named one by one
WIDTH = 88


def some(labels: Sequence[str]) -> str:
    return "; ".join([*labels[:MOST_LISTED], *["..."] * (len(labels) > MOST_LISTED)])


def wrapped(*texts: str) -> str:
    wrapper = textwrap.TextWrapper(WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, texts))


def shell_path(path: Path) -> str:
    """A path that can be pasted into a shell, and that no command takes for an option."""
    here = Path.cwd()
    text = str(path.relative_to(here) if path.is_relative_to(here) else path)
    return shlex.quote(f"./{text}" if text.startswith("-") else text)
