"""Limits on size, which keep a stranger's statement from exhausting the machine."""

from proofs_check.language.messages import Fault, StatementError

MAX_EXPRESSION_CHARACTERS = 20_000
MAX_STATEMENT_CHARACTERS = 100_000
MAX_NAME_CHARACTERS = 100
MAX_NESTING = 100
MAX_RECURSION = 2_000
MAX_NUMBER_BITS = 4_096
MAX_AXES = 24
MAX_ARRAY_ENTRIES = 500_000
MAX_TOTAL_ENTRIES = 20_000_000
MAX_NODES = 100_000
MAX_PERMANENT_ORDER = 16
MAX_CLIQUE_VERTICES = 128
MAX_COLOURED_VERTICES = 64
MAX_CELLS = 10_000
MAX_GRID_VALUES = 2_000_000  # cells times parameters
MAX_CELL_STEPS = 2_500_000
MAX_GRID_STEPS = 50_000_000


def check_limit(amount: int, most: int, whole: str, unit: str, place: str = "") -> None:
    """With no `place`, the text that is being read takes the blame."""
    if amount > most:
        rule = f"{whole} has at most {most:,} {unit}, and this has {amount:,}."
        raise StatementError(place, rule) if place else Fault(rule)


class StepAllowance:
    """Steps left for writing a statement out. A step is about one name, number or operator."""

    def __init__(self, cells: int = 1, batches: bool = False) -> None:
        # Reading large sums at once has its own, so that a failed try costs the statement nothing.
        self.spare = StepAllowance(cells) if batches else None
        # An equal share for each cell makes a refusal independent of the order of the cells.
        self.limit = self.left = min(MAX_CELL_STEPS, MAX_GRID_STEPS // cells)

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            rule = f"the statement is too large: writing it out takes over {self.limit:,} steps"
            share = f", this cell's share of the grid's {MAX_GRID_STEPS:,}"
            raise Fault(f"{rule}{share * (self.limit < MAX_CELL_STEPS)}.")
