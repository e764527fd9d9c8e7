"""Choosing the shortest form for each array of a witness, and naming its parts."""

import itertools
import re
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from conjsearch.sets.base import Index
from conjsearch.sets.rationals import entries
from conjsearch.witness.forms import Form, copies, forms
from proofs_check.certificates.box import Approximate
from proofs_check.exact import Exact

# Entries are easier to read than a formula, so one must save this share, and so many characters.
_SAVED_SHARE, _SAVED = 0.3, 14
_MOST_COMPARED = 8  # earlier arrays, of which one may be a copy

Name = tuple[str, Index]


class Notation(NamedTuple):
    name: Callable[[str, Index], str]
    array: Callable[[Exact], str]
    is_latex: bool = False


class Description(NamedTuple):
    form: Form
    names: Mapping[str, Name]  # by key in the form

    def written(self, notation: Notation) -> str:
        form, is_latex = self.form, notation.is_latex
        text = form.latex if is_latex else form.text
        for place, key in enumerate(form.named):
            text += ", \\\\\n" if is_latex else "\n" if place else ", where\n"
            text += f"<{key}> = <{key}=>"
        result, *pieces = re.split(r"<(\w+=?)>", text)
        for key, after in zip(pieces[::2], pieces[1::2], strict=True):
            if key in self.names:
                result += notation.name(*self.names[key])
            else:
                array = notation.array(form.arrays[key.rstrip("=")])
                result = result + array if is_latex else hung(result, array)
            result += after
        return result


def hung(before: str, lines: str) -> str:
    """The lines after `before`, each beginning where the first does."""
    return before + lines.replace("\n", "\n" + " " * len(before.rpartition("\n")[2]))


class Describer:
    """For the arrays of one witness, in the order in which they are printed."""

    def __init__(self, taken: Iterable[str], text: Notation) -> None:
        self._taken, self._text = set(taken), text
        self._earlier: deque[tuple[Name, Exact]] = deque(maxlen=_MOST_COMPARED)

    def describe(self, name: Name, array: Exact) -> Description | None:
        """None if the entries themselves read as well."""
        plain = _ink(f"{self._text.name(*name)} = {self._text.array(array)}")
        room = min(plain * (1 - _SAVED_SHARE), plain - _SAVED)
        if not array.shape or not array.re.size or room < 3:
            return None
        if Approximate in map(type, entries(array)):
            return None
        options = [
            Description(form, {"X": name, "Y": other_name})
            for other_name, other in self._earlier
            for form in copies(array, other)
        ]
        for form in forms(array):
            names = {key: (self._free(key), ()) for key in form.named}
            options.append(Description(form, {"X": name, **names}))
        self._earlier.append((name, array))
        best = min(options, key=self._length, default=None)
        if best is None or self._length(best) > room:
            return None
        self._taken.update(symbol for symbol, _ in best.names.values())
        return best

    def _length(self, description: Description) -> float:
        try:
            return _ink(description.written(self._text))
        except ValueError:  # a factor has more digits than Python will write
            return float("inf")

    def _free(self, letter: str) -> str:
        names = itertools.chain([letter], (f"{letter}{k}" for k in itertools.count(2)))
        return next(name for name in names if name not in self._taken)


def _ink(text: str) -> int:
    return len("".join(text.split()))
