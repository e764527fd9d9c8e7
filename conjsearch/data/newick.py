"""Reading a tree in Newick's notation, such as ((oak:1,beech:1):2,pine:3);"""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from conjsearch.data.checks import listed, shown
from conjsearch.data.names import as_names, repeats
from conjsearch.data.tables.files import decoded
from proofs_check.errors import BadInput

# A comment, a quoted name, a bare name or number, or one other character.
_TOKEN = re.compile(r"""\[[^\]]*\]|'(?:[^']|'')*'|"[^"]*"|[^\s()\[\]',:;][^()\[\],:;\r\n]*|\S""")
# What may come just before each mark. "word" is a name, and "length" follows a colon.
_AFTER = {"(": ("start", "(", ","), ":": ("word", ")"), "word": ("start", "(", ",", ")")}
_ENDED = ("word", "length", ")")


@dataclass(frozen=True)
class Tree:
    """The tips in the order written. That makes each clade a run of neighbours."""

    tips: list[str]
    depths: np.ndarray  # of each tip below the root
    forks: np.ndarray  # the depth at which each tip parts from the next
    notes: list[str]

    def __len__(self) -> int:
        return len(self.tips)


def read(given: Any) -> Tree:
    """From a file, or from the text itself."""
    if not isinstance(given, str | os.PathLike):
        raise BadInput(f"a tree is a Newick file, or its text; got {shown(given)}")
    is_text = isinstance(given, str) and given.lstrip()[:1] == "(" and not os.path.exists(given)
    text = re.sub(r"(?m)^```.*", "", str(given) if is_text else decoded(Path(given)))
    if re.match(r"(?i)\s*(#nexus|<)", text):
        raise BadInput("this is NEXUS or XML. Export the tree as Newick, as ape's write.tree does")
    parents, lengths, tips, forks = _parsed(text)
    if repeated := repeats(tips.values()):
        raise BadInput(f"the tree has more than one tip named {listed(repeated)}; rename them")
    notes, unknown = [], [node for node in range(1, len(parents)) if lengths[node] is None]
    if len(unknown) == len(parents) - 1:
        notes.append("The tree has no branch lengths, so each is 1.")
    elif unknown:
        branch = f"to {shown(tips[unknown[0]])}" if unknown[0] in tips else "to a clade"
        raise BadInput(f"the branch {branch} has no length. Give every branch one, or none")
    depths = [0.0]
    for parent, length in zip(parents[1:], lengths[1:], strict=True):
        depths.append(depths[parent] + (1.0 if length is None else length))
    found = np.array(depths)
    return Tree(list(tips.values()), found[list(tips)], found[forks], notes)


def _parsed(text: str) -> tuple[list[int], list[float | None], dict[int, str], list[int]]:
    """Each node's parent and length, the tips' names, and the node at each comma."""
    parents, node, last = [-1], 0, "start"
    lengths: list[float | None] = [None]
    tips: dict[int, str] = {}
    forks: list[int] = []
    for match in _TOKEN.finditer(text):
        token = match[0].strip()
        if len(token) > 1 and token[0] == "[":
            continue
        kind = token if token in "(),:;[]'" else "length" if last == ":" else "word"
        fault = ""
        if last == ";":
            fault = "follows the end of the tree; give one tree"
        elif kind == "length":
            lengths[node] = length = _length(token)
            fault = "" if 0 <= length < math.inf else "is no branch length: a number from 0 up"
        elif kind in "[]'" or last not in _AFTER.get(kind, _ENDED):
            fault = "is out of place. Every tip needs a name, in quotes if it has ( ) , : ; or ["
        elif (kind in ",)" and node == 0) or (kind == ";" and node != 0):
            fault = "leaves the brackets unbalanced"
        if fault:
            line = text.count("\n", 0, match.start()) + 1
            column = match.start() - text.rfind("\n", 0, match.start())
            raise BadInput(f"line {line}, character {column}: {shown(token)} {fault}")
        if kind in ",)":
            node = parents[node]
            forks += [node] * (kind == ",")
        if kind in "(,":
            parents.append(node)
            lengths.append(None)
            node = len(parents) - 1
        if kind == "word" and last != ")":
            quoted = token[0] in "'\"" and token[-1] == token[0]
            tips[node] = as_names([token[1:-1].replace("''", "'") if quoted else token])[0]
        last = kind
    if node != 0 or last == ":" or len(parents) == 1:
        raise BadInput("this is not a whole Newick tree, such as ((a:1,b:1):2,c:3);")
    return parents, lengths, tips, forks


def _length(token: str) -> float:
    try:
        return float(token)
    except ValueError:
        return math.nan
