"""Similarity-sensitive diversity of data: tables, embeddings and similarity matrices."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from conjsearch.data.api import diversity as diversity
    from conjsearch.data.api import read_features as read_features


def __getattr__(name: str) -> Any:
    # `conjsearch.scores` uses this package too, and should not wait for pandas.
    if name not in ("diversity", "read_features"):
        raise AttributeError(f"module 'conjsearch.data' has no attribute {name!r}")
    return getattr(import_module("conjsearch.data.api"), name)
