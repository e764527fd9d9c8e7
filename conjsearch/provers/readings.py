"""Which of a cell's parameters can stay unknown, for the methods that prove every size at once."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any, TypeVar

from proofs_check.language.builder import Value
from proofs_check.language.messages import quoted
from proofs_check.proofs.sizes import Poly, SizeReader, is_plain
from proofs_check.proofs.steps import Claim, Inapplicable, Refused

R = TypeVar("R", bound=SizeReader)
MOST_SIZES = 6  # every subset of them may be tried


def readings(
    kind: type[R], claim: Claim, subject: str, sizes_matter: Callable[[R], bool]
) -> Iterator[tuple[list[str], R]]:
    """Readings with the most unknown sizes first, less those that give a prover nothing new."""
    integers = [x for x, text in claim.cell.parameters.items() if text.isdigit() and text != "0"]
    in_domains = {
        x.id for each in claim.statement.outline.variables.values() for x in each.free_names()
    }
    candidates = sorted(integers, key=lambda name: name not in in_domains)[:MOST_SIZES]
    reader_class = _naming_faults(kind, subject)
    # Whatever cannot be read with every parameter fixed cannot be read with fewer.
    fixed, seen = _read(reader_class, claim, []), []
    for count in range(len(candidates), -1, -1):
        for sizes in map(list, combinations(candidates, count)):
            try:
                reader = _read(reader_class, claim, sizes) if sizes else fixed
            except Inapplicable:
                continue
            # A coefficient that is fixed gives more than one that is unknown.
            forms = *reader.gaps, *reader.givens.values()
            unknowns = {scalar for scalar in _scalars(*forms) if scalar[0] == "size"}
            if (news := (reader.givens.keys(), unknowns)) not in seen or sizes_matter(reader):
                seen.append(news)
                yield sizes, reader


def described(kind: type[R], claim: Claim, sizes: list[str]) -> tuple[R, str]:
    """A reading, and the words for what its gaps are."""
    changes: dict[str, None] = {}

    class WatchingReader(kind):  # type: ignore[valid-type, misc]
        def meaning(self, name: str, *args: Value) -> Value:
            if name == "log2" or (name == "Div" and not is_plain(args[1])):
                changes["any denominators cleared"] = None
            if name == "<=" and getattr(args[0], "kind", "") == "root":
                changes["any norms squared"] = None
            return super().meaning(name, *args)

    reader = WatchingReader(claim, sizes)
    is_order = any(reader.gaps[0].shape)
    what = "the matrix that must be positive semidefinite"
    what = what if is_order else "the larger side less the smaller"
    return reader, what + f", with {' and '.join(changes)}," * bool(changes)


def kinds_of_scalars(*forms: Poly) -> set[str]:
    return {kind for kind, _ in _scalars(*forms)}


def _scalars(*forms: Poly) -> Iterator[tuple[str, Any]]:
    return (scalar for form in forms for scalars, _ in form.terms for scalar, _ in scalars)


def _read(kind: type[R], claim: Claim, sizes: list[str]) -> R:
    try:
        return kind(claim, sizes)
    except Refused as error:
        raise Inapplicable(str(error)) from None


def _naming_faults(kind: Any, subject: str) -> Any:
    """The same reader, which says what it could not read."""

    class NamingReader(kind):
        def blame(self, tree: Any, *reasons: Any) -> Inapplicable:
            return Inapplicable(f"{quoted(self.expression.segment(tree))} is beyond {subject}")

        def declare(self, name: str, *about: Any) -> Value:
            try:
                return super().declare(name, *about)
            except Refused:
                raise self.blame(self.expression.tree) from None

        def link(self, tree: Any, *sides: Any, **options: Any) -> Value:
            return self._naming(tree, super().link, *sides, **options)

        def value(self, tree: Any, scope: Any) -> Value:
            return self._naming(tree, super().value, scope)

        def _naming(self, tree: Any, read: Callable, *args: Any, **options: Any) -> Value:
            try:
                return read(tree, *args, **options)
            except Inapplicable:
                raise
            except Refused:
                raise self.blame(tree) from None

    return NamingReader
