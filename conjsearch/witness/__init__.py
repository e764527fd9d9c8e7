"""From float candidates to a small, exactly certified witness."""

from conjsearch.witness.confirmation import Confirmation, confirm
from conjsearch.witness.documents import float_document

__all__ = ["Confirmation", "confirm", "float_document"]
