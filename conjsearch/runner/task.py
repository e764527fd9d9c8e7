"""What the runner asks of a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from conjsearch.chunks import Chunk
from conjsearch.devices import Device
from conjsearch.outcomes import Ending
from conjsearch.stopping import Stop

Yield = TypeVar("Yield", covariant=True)
Product = TypeVar("Product")  # what one chunk gives; it must pickle


class Executor(Protocol[Yield]):
    """The part of a task that lives in a worker. The threads of one process share it."""

    def prepare(self, group: int) -> None:
        """Do what cannot be interrupted, such as compiling, before the first chunk of a group."""

    def run(self, chunk: Chunk, stop: Stop) -> Yield | None:
        """None if it was stopped before it had anything."""


@dataclass(frozen=True)
class Done(Generic[Product]):
    order: float  # the chunk's position in the plan; that of a sequel lies between two
    product: Product
    seconds: float  # about what one core would have taken


class Task(ABC, Generic[Product]):
    """Work on the cells of a grid, which stays in the process that asked for it.

    A cell is closed when it needs no more work. Only `plan`, `closes`, `learn` and `sequels` are
    called from workers' threads, one call at a time. The thread that runs the task calls the rest.
    """

    cells: int
    groups: int
    closed_at_first: Collection[int] = ()
    began: float  # by `time.monotonic`, as is the deadline
    deadline: float
    load: Callable[[Device], Executor[Product]]  # it is pickled, and called once in each worker
    import_path: Collection[str] = ()  # where else a worker may find the modules that it needs
    suits_gpu = False  # whether a GPU could outrun many cores

    @abstractmethod
    def plan(self, closed: Container[int]) -> Iterator[Chunk]:
        """The chunks, in an order that depends on no clock. `closed` grows meanwhile."""

    @abstractmethod
    def closes(self, product: Product) -> Iterable[int]:
        """The cells that later chunks leave out. Earlier ones go on, so timing decides nothing."""

    def begin(self, close: Callable[[Iterable[int]], None]) -> None:
        """From now on any thread may `close` cells that have been settled by other means."""

    def learn(self, order: float, product: Product) -> None:
        """Note what `sequels` needs to know of a chunk."""

    def sequels(self, horizon: float, closed: Mapping[int, float]) -> Mapping[float, Chunk]:
        """New chunks that depend on the products of others, by their orders.

        All before the order `horizon` are over. `closed` has the order that closed each cell.
        """
        return {}

    @property
    @abstractmethod
    def is_settled(self) -> bool:
        """Whether what has been recorded answers the question."""

    @abstractmethod
    def record(self, done: Done[Product], is_late: bool) -> None:
        """A late chunk was told to stop, and finished in haste."""

    @abstractmethod
    def record_failure(self, chunk: Chunk, error: Exception) -> None:
        """The chunk failed again and again, and will not be run."""

    @abstractmethod
    def tick(self, closed: Container[int], workers: int) -> float | None:
        """Save and show progress, a few times a second. Returns the seconds left, if known."""

    @abstractmethod
    def finish(self, ending: Ending) -> None:
        """Save the outcome. No signal interrupts this."""
