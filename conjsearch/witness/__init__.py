"""From float candidates to a small, exactly certified witness."""

from conjsearch.witness.confirmation import Outcome, confirm
from conjsearch.witness.documents import float_document

__all__ = ["Outcome", "confirm", "float_document"]
