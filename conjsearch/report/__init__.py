"""A run as one page of HTML, with no script and nothing to fetch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from conjsearch.report.page import render, write

__all__ = ["render", "write"]


def __getattr__(name: str) -> Any:
    """The page needs PyArrow, which takes as long to load as many a proof takes to find."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("conjsearch.report.page"), name)
