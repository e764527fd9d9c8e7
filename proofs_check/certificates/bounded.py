"""The kind `bounded`: a point, with bounds on inner optima that `proofs.bounds` must prove."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from proofs_check.certificates import parts
from proofs_check.certificates.point import Certificate
from proofs_check.errors import BadInput, printable
from proofs_check.exact import DEFAULT_BITS, Decision, Verdict
from proofs_check.graph import Comparison, Facts, Node, Op, Program, Relation, ancestors
from proofs_check.language import Cell, Statement

SECONDS, PROVED = 60, "proved"
_UNFINISHED = f"the bounds' proofs could not be checked within {SECONDS} s and 3.2 GB"


def estimates(program: Program) -> dict[str, Node]:
    """The optima that are not enumerated, each under the name of its first inner variable."""
    return {x.attrs[0].variables[0].name: x for x in program.nodes if x.op is Op.ESTIMATE}


@dataclass(frozen=True)
class BoundedCertificate(Certificate):
    """Only `decide` uses the bounds, since they are proved for this statement alone."""

    bounds: Mapping[str, Fraction]  # above a supremum, below an infimum
    proofs: Mapping[str, Any]

    KEYS = (*Certificate.KEYS, "bounds", "proofs")

    @classmethod
    def read(cls, statement: Statement, *objects: Mapping) -> Self:
        plain, (given, proofs) = Certificate.read(statement, *objects[:2]), objects[2:]
        names, read = estimates(statement.program(plain.cell)), parts.ArrayReader().array
        if not (given and given.keys() <= names.keys()):
            rule = f"bounds must name some of the inner optima {parts.show([*names])}"
            raise BadInput(f"{rule}, not {parts.show([*given])}")
        if proofs.keys() != given.keys() or not all(isinstance(x, dict) for x in proofs.values()):
            raise BadInput(f"proofs must give a JSON object for each of {parts.show([*given])}")
        bounds = {name: read(f"bounds.{name}", [x], (1,)).re[0] for name, x in given.items()}
        steps = json.loads(json.dumps(proofs, default=str))  # a decimal becomes its text
        return cls(statement, plain.cell, plain.point, bounds, steps)

    @property
    def document(self) -> dict[str, Any]:
        own = {"bounds": {name: str(x) for name, x in self.bounds.items()}, "proofs": self.proofs}
        return super().document | {"format": 2, "kind": "bounded"} | own

    def decide(self, max_bits: int = DEFAULT_BITS, **options: Any) -> Decision:
        found = self.decide_in(self.supposed(), max_bits, **options)
        if found.verdict is not Verdict.VIOLATED:  # a loose bound says nothing of the point
            found = super().decide(max_bits, **options)
        if found.verdict is not Verdict.VIOLATED:  # else even a needless bound is shown as proved
            return found
        if (answer := _checked(json.dumps(self.document))) != PROVED:
            return Decision(Verdict.UNDECIDED, answer or _UNFINISHED)
        return replace(found, reason=f"{found.reason}, by a proved bound on an inner optimum")

    def supposed(self) -> Program:
        """Each bounded optimum is estimated from its other side. Its body still needs a value."""
        program = self.statement.without_programs().program(self.cell)
        constants = []
        for name, node in estimates(program).items():
            if (bound := self.bounds.get(name)) is not None:
                least = Fraction() if node.facts.nonnegative else bound  # its facts must stay true
                constants.append(_constant(max(bound, least)))
                node.args, node.attrs[0].sense = (constants[-1],), -node.attrs[0].sense
        return replace(program, nodes=(*constants, *program.nodes))

    def _lines(self, verb: str) -> Iterator[str]:
        for name, node in estimates(self.statement.program(self.cell)).items():
            if name in self.bounds:
                way = f"at {'most' if node.attrs[0].sense > 0 else 'least'} {self.bounds[name]}"
                yield printable(f"The optimum over {name}, `{node.source}`, {verb} {way}.")

    @property
    def remark(self) -> str:
        return "\n".join([*self._lines("is proved to be"), "The sides use each bound as a value."])

    def sections(self) -> Iterator[tuple[str, str]]:
        yield from super().sections()
        yield "Bounds, which stand for their optima", "\n".join(self._lines("must be proved"))


class Pinned(NamedTuple):
    """In place of a statement: that an optimum's body is within its bound at all inner points."""

    certificate: BoundedCertificate
    name: str

    def without_programs(self) -> Self:
        return self

    def program(self, cell: Cell) -> Program:
        """The variables of the optimum, and of any within it, stay. Others are the witness's."""
        whole = self.certificate.statement.without_programs().program(cell)
        top = estimates(whole)[self.name]
        within = [x for x in ancestors([top]) if x.op is Op.ESTIMATE]
        free = {name: domain for x in within for name, domain, _ in x.attrs[0].variables}
        for x in ancestors(top.args):
            if x.op is Op.VARIABLE and x.attrs[0] not in free:
                exact = self.certificate.point[x.attrs[0]]
                x.op, x.args, x.attrs = Op.RESHAPE, (_table(exact.re),), ()
                if exact.im is not None and not x.facts.real:
                    factors = Node(Op.IMAGINARY_UNIT, (), (), (), Facts()), _table(exact.im)
                    rest = Node(Op.MULTIPLY, factors, (), x.shape, Facts())
                    x.op, x.args = Op.ADD, (*x.args, rest)
        pair = (top.args[0], _constant(self.certificate.bounds[self.name]))[:: top.attrs[0].sense]
        claim = Comparison(pair[0], pair[1], Relation.AT_MOST, top.source)
        nodes = ancestors([*pair, *(x for domain in free.values() for x in domain.bounds or ())])
        return replace(whole, domains=free, assumptions=(), nodes=nodes, claim=claim)


def _constant(x: Fraction) -> Node:
    return Node(Op.CONSTANT, (), (), (), Facts(real=True), x)


def _table(entries: Any) -> Node:
    return Node(Op.TABLE, (), tuple(entries.flat), entries.shape, Facts(real=True))


@lru_cache(maxsize=16)
def _checked(document: str) -> str:
    """In a new process, which confines itself. A fork is not safe, as a hunt has threads."""
    start = "import sys; sys.path = sys.argv[1:]; import proofs_check.proofs.bounds as x; x.run()"
    env = os.environ | {"PYTHONPATH": "", "OPENBLAS_NUM_THREADS": "1"}  # or it runs a sitecustomize
    command = sys.executable, "-Pc", start, *filter(None, sys.path), str(Path(__file__).parents[2])
    child = subprocess.run(command, input=document.encode(), capture_output=True, env=env)
    return child.stdout.decode(errors="replace")
