"""What was probably meant by a name that nothing defines."""

import ast
import re
from collections.abc import Iterable
from difflib import get_close_matches

from proofs_check.domains import SETS
from proofs_check.language.functions import CONSTANTS
from proofs_check.language.messages import quoted
from proofs_check.language.outline import JOINT, Outline, is_joint
from proofs_check.language.syntax import Expression, is_optimum

TRANSPOSES = "Write `A.T` for the transpose, and `A.H` for the conjugate transpose."
IMPLICATION = (
    "To claim that P implies Q, put P under `assume` (`--assume`) and claim Q. Inside a "
    "condition, write `not (P) or Q`."
)
# What other systems call them, for the message about an unknown name. Each has the same meaning.
_SYNONYMS = {
    **{"π": "pi", "log10": "log(x) / log(10)"},
    **{"eigvalsh": "sort(eig(A))", "svdvals": "singular_values(A)", "matrix_power": "powm(A, t)"},
    **{"identity": "eye(n)", "pow": "x ** y", "binom": "comb(n, k)", "permanent": "per(A)"},
    **{"sorted": "sort(x)", "maximum": "max([x, y])", "minimum": "min([x, y])", "Inf": "inf"},
    **{"cot": "cos(x) / sin(x)", "logdet": "log(det(A))", "infinity": "inf", "oo": "inf"},
    **{"true": "True", "false": "False", "list": "[*s]", "inverse": "inv(A)"},
    **{"sgn": "sign(x)", "ceiling": "ceil(x)", "matrix_rank": "rank(A)", "Γ": "gamma(x)"},
    **{"determinant": "det(A)", "conjugate": "conj(x)", "Re": "real(x)", "Im": "imag(x)"},
}
# Names with no one equivalent. Their advice says what each alternative means.
_SPECTRUM = (
    "Of a Hermitian matrix, `eig(A)` gives the eigenvalues in descending order and `sort(eig(A))` "
    "in ascending order. `eigvals(A)` gives those of any square matrix, in no set order. No "
    "function gives eigenvectors."
)
_OF_PARTS = (
    'It is built in only for names that a key declares together, as "X,Y" = "random(2)" or '
    '"quantum(2)" does.'
)
_INNER = (
    "Only `supremum(EXPR, x=DOMAIN)` and `infimum(EXPR, x=DOMAIN)` declare an inner variable, and "
    "only for EXPR. A definition that needs it takes it as an argument."
)
_NEAR_FUNCTIONS = {
    **dict.fromkeys(("eigh", "eigs", "eigenvalues"), _SPECTRUM),
    "implies": IMPLICATION,
    **dict.fromkeys(("H", "I", "joint"), _OF_PARTS),
    "degree": "The degrees of a graph's vertices are `degrees(G)`.",
    "round": "The nearest integer, with halves rounded up, is `floor(x + 1/2)`.",
    "mod": "The remainder is `a - b * floor(a / b)`.",
    "svd": "The singular values alone are `singular_values(A)`.",
    "dot": "Of vectors and matrices, the product is `x @ y`, which takes no complex conjugate.",
    "concatenate": "`block([x, y])` joins vectors, and `block([[A], [B]])` joins matrices' rows.",
}
_NEAR_CONSTANTS = {
    "e": "Euler's number is `exp(1)`.",
    "i": "The imaginary unit is `1j`, and an index needs a loop: `sum(x[i] for i in range(n))`.",
    "I": "The identity matrix is `eye(n)`, and the imaginary unit is `1j`.",
}
_DOMAIN_SYNONYMS = {
    "hermitian": "symmetric(n, complex=True)",
    "spd": "pd(n)",
    "unitary": "orthogonal(n, complex=True)",
    **dict.fromkeys(("scalar", "float", "number", "reals", "R"), "real()"),
}


def on_name(outline: Outline, expression: Expression, use: ast.Name) -> str:
    """Sentences, each with a space before it, on a name that is not known."""
    name = use.id
    if name in ("np", "jnp", "numpy", "scipy", "math"):
        return " The language has its own functions, with no prefix, as in `exp(x)`."
    if "ˆ" in name:
        return " It holds an accent that looks like `^`. Type that again."
    if name in ("T", "H", "dagger", "top") and _is_exponent(expression, use):
        return f" {TRANSPOSES}"
    for call in (node for node in ast.walk(expression.tree) if isinstance(node, ast.Call)):
        for option in call.keywords:
            kind = getattr(option.value, "func", None)
            if is_optimum(call) and kind is use and name not in JOINT:
                return on_domain(name)
            if getattr(kind, "id", "") in SETS and (use is call.func or name == option.arg):
                return f" {_INNER}"
    if name in SETS or name in JOINT:
        return (
            " It is a domain, which belongs under [variables], or in `supremum(EXPR, x=DOMAIN)` or "
            "`infimum(EXPR, x=DOMAIN)`."
        )
    as_parameter = f" To make it a parameter, add it to [grid] or pass `--set {name[:40]}=2,3`."
    called = any(isinstance(n, ast.Call) and n.func is use for n in ast.walk(expression.tree))
    if expression in outline.variables.values() and len(name) <= 2 and not called:
        return as_parameter
    if name in _SYNONYMS:
        return f" Did you mean `{_SYNONYMS[name]}`?"
    if called:
        advice = _misspelling(name, (*outline.builtins.difference(CONSTANTS), *outline.definitions))
        advice = f" {_NEAR_FUNCTIONS[name]}" if name in _NEAR_FUNCTIONS else advice
        return f"{advice} A function of your own goes under [define], as `f(x)`."
    advice = _as_product(outline, name) or _misspelling(name, (*CONSTANTS, *outline.tables))
    advice = f" {_NEAR_CONSTANTS[name]}" if name in _NEAR_CONSTANTS else advice
    declare = "Otherwise declare" if advice else "Declare"
    return f"{advice} {declare} it under [variables] or [define].{as_parameter}"


def _is_exponent(expression: Expression, use: ast.Name) -> bool:
    powers = (n for n in ast.walk(expression.tree) if isinstance(n, ast.BinOp) and n.right is use)
    return any(isinstance(power.op, ast.BitXor | ast.Pow) for power in powers)


def on_domain(name: str) -> str:
    """A sentence, with a space before it, on a name that is no domain's."""
    if name in _DOMAIN_SYNONYMS:
        return f" Write `{_DOMAIN_SYNONYMS[name]}`."
    names = (*SETS, *JOINT)
    return _misspelling(name, names) or f" The domains are {', '.join(names)}."


def _as_product(outline: Outline, name: str) -> str:
    """Advice such as `A @ B` for `AB`, if the name is a run of declared ones."""
    factors = re.findall("|".join(sorted(outline.tables, key=len, reverse=True)), name)
    if "".join(factors) != name:
        return ""
    joint_keys = (key for key, domain in outline.variables.items() if is_joint(domain))
    if {part for key in joint_keys for part in key.split(",")}.issuperset(factors):
        return f" For them jointly, write {quoted(', '.join(factors))}."
    axes = [_axes(outline, factor) for factor in factors]
    if None in axes or (axes.count(1) > 1 and 2 not in axes):
        return " A product needs `@`, or `*` if it is by a scalar or entry by entry."
    scalars = [factor for factor, count in zip(factors, axes, strict=True) if not count]
    arrays = " @ ".join(factor for factor in factors if factor not in scalars)
    return f" Did you mean {quoted(' * '.join(filter(None, [*scalars, arrays])))}?"


def _axes(outline: Outline, name: str) -> int | None:
    """How many axes a declared name has, if its declaration alone tells."""
    if name not in outline.variables or is_joint(outline.variables[name]):
        return 0 if name in outline.grid else None
    tree = outline.variables[name].tree
    assert isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name)
    shape = SETS[tree.func.id].shape
    if any(keyword.arg == "count" for keyword in tree.keywords):
        return None
    sizes = tree.args[SETS[tree.func.id].bound_arguments :]
    if shape == "*" and not all(isinstance(size, ast.Name | ast.Constant) for size in sizes):
        return None
    return len(sizes if shape == "*" else shape)


def nearest(name: str, names: Iterable[str]) -> str:
    """A sentence offering the closest of `names`, with a space before it, or nothing."""
    by_lowercase = {known.lower(): known for known in names}
    matches = get_close_matches(name[:80].lower(), by_lowercase, n=1)
    return f" Did you mean {quoted(by_lowercase[matches[0]])}?" if matches else ""


def _misspelling(name: str, names: Iterable[str]) -> str:
    """A sentence offering the one of `names` that this is a slip for, or nothing.

    A name that is merely close may mean something else: `nsd` is not `psd`, nor `sinc` `sin`.
    """
    matches = {known for known in names if _is_slip(name.lower(), known.lower())}
    return f" Did you mean {quoted(matches.pop())}?" if len(matches) == 1 else ""


def _shared_start(a: str, b: str) -> int:
    return next(k for k in range(len(a) + 1) if k == len(a) or a[k] != b[k : k + 1])


def _is_slip(typed: str, known: str) -> bool:
    start = _shared_start(typed, known)
    end = _shared_start(typed[start:][::-1], known[start:][::-1])
    wrong, right = typed[start : len(typed) - end], known[start : len(known) - end]
    if not (wrong or right):
        return True
    if not start or any(character.isdigit() for character in wrong + right):
        return False
    is_swap = len(wrong) == 2 and wrong == right[::-1]
    is_doubled = not right and wrong == typed[start - 1] and len(known) > 2
    # In a short name, or at the end of one, another letter tends to make another function.
    is_inside = max(len(wrong), len(right)) == 1 and len(known) >= (6 if end else 8)
    return is_swap or is_doubled or is_inside
