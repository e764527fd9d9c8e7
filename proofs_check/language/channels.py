"""Quantum channels, their adjoints and their tensor products, as values that are applied."""

from __future__ import annotations

import math
from dataclasses import dataclass

from proofs_check.graph import Node, Op
from proofs_check.language import blocks
from proofs_check.language.arithmetic import conj
from proofs_check.language.arrays import adjoint, eye, matmul, transpose
from proofs_check.language.builder import Builder, Items, Value, integer, value_name
from proofs_check.language.eigenvalues import thin_factor
from proofs_check.language.indexing import members
from proofs_check.language.kets import state
from proofs_check.language.messages import Fault
from proofs_check.language.reader import Applicable
from proofs_check.language.shapes import reshape


@dataclass(frozen=True, eq=False)
class Channel(Applicable):
    """A completely positive map, in steps. Each is X -> Σ K X Kᴴ, over a stack of matrices K."""

    takes: int  # the size of its argument
    gives: int
    steps: tuple[Node, ...]
    noun = "a channel"

    def apply(self, g: Builder, R: Value, /) -> Node:
        if (R := state(g, R)).shape != (self.takes, self.takes):
            wanted = f"a {self.takes} x {self.takes} matrix"
            raise Fault(f"this channel takes {wanted} or a ket, and got {value_name(R)}.")
        for operators in self.steps:
            R = _step(g, operators, R)
        return R

    def kron(self, g: Builder, factors: tuple[Value, ...]) -> Channel:
        return kron(g, factors)

    def attribute(self, g: Builder, name: str) -> Value:
        if name != "H":
            raise Fault("the only attribute of a channel is .H, its adjoint.")
        return Channel(self.gives, self.takes, tuple(adjoint(g, K) for K in self.steps[::-1]))


def _step(g: Builder, K: Node, R: Node) -> Node:
    if (F := thin_factor(R)) is not None:
        F = reshape(g, transpose(g, matmul(g, K, F), (1, 0, 2)), K.shape[1], -1)
        return g.learn(matmul(g, F, adjoint(g, F)), psd=True, factor=F)
    image = g.apply(Op.SUM, matmul(g, matmul(g, K, R), adjoint(g, K)), attrs=((0,),))
    rank = K.shape[0] * R.rank_bound
    return g.learn(image, hermitian=R.facts.hermitian, psd=R.facts.psd, rank=rank)


def count_operators(kraus: Value, m: int, n: int) -> int:
    """Of a witness. No channel needs more than m n."""
    count = m * n if kraus is None else min(integer(kraus, "`kraus`", 1), m * n)
    if count * n < m:
        raise Fault(
            f"this domain is empty: a channel from size {m} to size {n} needs at least "
            f"{-(-m // n)} Kraus operators."
        )
    return count


def bind(g: Builder, K: Node) -> Value:
    if len(K.shape) > 3:
        return Items(bind(g, member) for member in members(g, K))
    return Channel(K.shape[2], K.shape[1], (K,))


def kron(g: Builder, factors: tuple[Value, ...]) -> Channel:
    """Each acts on its own subsystem, one after another."""
    channels = [_as_channel(factor) for factor in factors]
    sizes, steps = [channel.takes for channel in channels], []
    for place, channel in enumerate(channels):
        g.budget.spend(len(channels) + len(channel.steps))
        before, after = (eye(g, math.prod(part)) for part in (sizes[:place], sizes[place + 1 :]))
        for K in channel.steps:
            K = blocks.kron(g, before, K) if before.shape[0] > 1 else K
            steps.append(blocks.kron(g, K, after) if after.shape[0] > 1 else K)
        sizes[place] = channel.gives
    return Channel(math.prod(each.takes for each in channels), math.prod(sizes), tuple(steps))


def _as_channel(factor: Value) -> Channel:
    if isinstance(factor, Node) and factor.op is Op.EYE:
        return Channel(factor.shape[0], factor.shape[0], ())
    if not isinstance(factor, Channel):
        raise Fault(
            "`kron` joins a channel only to channels, and to `eye(d)` for a subsystem that is left "
            f"alone. This has {value_name(factor)}."
        )
    return factor


def choi(g: Builder, N: Value) -> Node:
    """Σ |i><j| ⊗ N(|i><j|)"""
    if not isinstance(N, Channel):
        raise Fault(f"`choi` needs a channel, and got {value_name(N)}.")
    pairs = reshape(g, eye(g, N.takes), -1)
    return kron(g, (eye(g, N.takes), N)).apply(g, blocks.outer(g, pairs, conj(g, pairs)))
