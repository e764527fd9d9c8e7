"""Matrix products as words, from which symmetry can be read off.

A product that equals its own adjoint letter by letter is Hermitian. It is PSD too if it has the
form X Xᴴ, or X P Xᴴ with P PSD, and its scalar factor is not negative. For a Hermitian H and a
real t, expm(-i t H) is the adjoint of expm(i t H).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from proofs_check.graph import Node, Op, not_negative

# A longer product counts as one letter: repeated squaring would make words exponentially long.
_LONGEST = 48

Letter = tuple[Node, bool, bool]  # a matrix or column vector; transposed; conjugated
Scale = tuple[Node | None, bool]  # a real scalar, or None for -1; whether it divides


class Word(NamedTuple):
    """The product of real scalars and of letters in order. Equal words have equal values."""

    letters: tuple[Letter, ...]
    scales: tuple[Scale, ...] = ()

    def flipped(self, transpose: bool, conjugate: bool) -> Word:
        letters = self.letters[::-1] if transpose else self.letters
        flipped = [_letter(node, t != transpose, c != conjugate) for node, t, c in letters]
        return Word(tuple(flipped), self.scales)

    def adjoint(self) -> Word:
        return self.flipped(True, True)

    def rotations(self) -> list[Word]:
        """They have the same trace."""
        letters = self.letters
        return [Word(letters[i:] + letters[:i], self.scales) for i in range(len(letters))]

    def is_hermitian(self) -> bool:
        return self.letters[0][0] is self.letters[-1][0] and self == self.adjoint()

    def is_psd(self) -> bool:
        half, odd = divmod(len(self.letters), 2)
        if not self.is_hermitian() or (odd and not self.letters[half][0].facts.psd):
            return False
        counts = Counter(scalar for scalar, _ in self.scales)
        return all(n % 2 == 0 or (s is not None and not_negative(s)) for s, n in counts.items())


def _letter(node: Node, transposed: bool, conjugated: bool) -> Letter:
    if transposed and node.facts.hermitian:
        transposed, conjugated = False, not conjugated
    return node, transposed, conjugated and not node.facts.real


def _scaled(letters: tuple[Letter, ...], scales: tuple[Scale, ...]) -> Word:
    return Word(letters, tuple(sorted(scales, key=lambda scale: (id(scale[0]), scale[1]))))


class Words:
    """The words of the matrices and vectors of one graph."""

    def __init__(self) -> None:
        self._known: dict[Node, Word] = {}
        self._unitaries: dict[Hashable, tuple[Node, bool]] = {}  # the first expm(± i t H); is it −

    def of(self, node: Node) -> Word:
        if node not in self._known:
            word = self._spell(node)
            if word is None or len(word.letters) + len(word.scales) > _LONGEST:
                word = Word(((node, False, False),))
            self._known[node] = word
        return self._known[node]

    def product(self, a: Node, b: Node) -> Word:
        """The word of a @ b, where a vector on the left is a row."""
        left, right = self.of(a), self.of(b)
        if len(a.shape) == 1:
            left = left.flipped(True, False)
        return _scaled(left.letters + right.letters, left.scales + right.scales)

    def _spell(self, node: Node) -> Word | None:
        op, args = node.op, node.args
        if op is Op.MATMUL and len(args[0].shape) <= 2 and len(args[1].shape) <= 2:
            word = self.product(*args)
            return word.flipped(True, False) if len(args[0].shape) == 1 else word
        if op is Op.TRANSPOSE or op is Op.CONJ:
            return self.of(args[0]).flipped(op is Op.TRANSPOSE, op is Op.CONJ)
        if op is Op.EXPM:
            from proofs_check.language.unitaries import first_alike

            first, is_adjoint = first_alike(node, self._unitaries)
            return Word(((first, False, False),)).flipped(is_adjoint, is_adjoint)
        if op is Op.NEGATIVE:
            return self._times(args[0], (None, False))
        if op is Op.MULTIPLY or op is Op.DIVIDE:
            for array, scalar in (args, args[::-1]) if op is Op.MULTIPLY else (args,):
                if not scalar.shape and scalar.facts.real:
                    return self._times(array, (scalar, op is Op.DIVIDE))
        return None

    def _times(self, node: Node, scale: Scale) -> Word:
        word = self.of(node)
        return _scaled(word.letters, (*word.scales, scale))
