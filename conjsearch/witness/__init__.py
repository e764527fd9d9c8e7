"""From float candidates to a small, exactly certified witness."""

from conjsearch.witness.confirmation import Confirmation, confirm
from conjsearch.witness.documents import float_document

Outcome = Confirmation
__all__ = ["Confirmation", "Outcome", "confirm", "float_document"]
