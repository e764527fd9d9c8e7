"""Where a statement may not say what its author meant. No verdict rests on this package."""

from conjsearch.advice.cells import describe, entrywise_note
from conjsearch.advice.refusals import refuse_ambiguous

__all__ = ["describe", "entrywise_note", "refuse_ambiguous"]
