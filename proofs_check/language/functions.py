"""The built-in names of the language."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping

from proofs_check.graph import Node
from proofs_check.language import arithmetic, arrays, information, linear, numbers, reductions
from proofs_check.language.arrays import members
from proofs_check.language.builder import Builder, Items, Value, integer, value_name
from proofs_check.language.messages import Fault

Function = Callable[..., Value]  # takes the Builder first


def _listed(g: Builder, items: Iterable[Value], width: int = 1) -> tuple[Value, ...]:
    """The items, drawn no further than the budget could pay for."""
    cost = 1 + width // 4
    listed = Items(itertools.islice(items, max(g.budget.left, 0) // cost + 1))
    g.budget.spend(len(listed) * cost)
    return listed


def _range(g: Builder, start: Value, stop: Value = None, step: Value = 1) -> Value:
    limits = (0, start, step) if stop is None else (start, stop, step)
    start, stop, step = (integer(limit, "a limit or step of `range`") for limit in limits)
    if step == 0:
        raise Fault("the step of `range` cannot be 0.")
    return _listed(g, range(start, stop, step), max(map(numbers.bits, (start, stop))) // 16)


def _len(g: Builder, items: Value) -> int:
    if isinstance(items, tuple):
        return len(items)
    if isinstance(items, Node) and items.shape:
        return items.shape[0]
    raise Fault(f"{value_name(items)} has no length.")


def _pool(g: Builder, items: Value) -> tuple[Value, ...]:
    pool = members(g, items)
    g.budget.spend(len(pool) // 16)
    return pool


def _permutations(g: Builder, items: Value, r: Value = None) -> Value:
    pool = _pool(g, items)
    r = len(pool) if r is None else integer(r, "the length of a permutation", 0)
    return _listed(g, itertools.permutations(pool, r), r) if r <= len(pool) else ()


def _combinations(g: Builder, items: Value, r: Value) -> Value:
    pool, r = _pool(g, items), integer(r, "the length of a combination", 0)
    return _listed(g, itertools.combinations(pool, r), r) if r <= len(pool) else ()


def _product(g: Builder, *lists: Value, repeat: Value = 1) -> Value:
    repeat = integer(repeat, "`repeat`", 0)
    g.budget.spend(repeat * max(len(lists), 1))
    pools = [_pool(g, items) for items in lists]
    return _listed(g, itertools.product(*pools, repeat=repeat), repeat * len(pools))


def _comb(g: Builder, n: Value, k: Value) -> Value:
    result = numbers.comb(integer(n, "n in `comb`", 0), integer(k, "k in `comb`", 0))
    g.budget.spend(numbers.bits(result) // 10)
    return result


def _factorial(g: Builder, n: Value) -> Value:
    result = numbers.factorial(integer(n, "the argument of `factorial`", 0))
    g.budget.spend(numbers.bits(result) // 100)
    return result


def _named(module: object, names: str) -> dict[str, Function]:
    return {name: getattr(module, name) for name in names.split()}


FUNCTIONS: Mapping[str, Function] = {
    "abs": arithmetic.absolute,
    **_named(arithmetic, "sqrt exp log log2 sin cos tan sinh cosh tanh real imag conj"),
    "comb": _comb,
    "factorial": _factorial,
    "sum": reductions.total,
    "min": reductions.smallest,
    "max": reductions.largest,
    **_named(reductions, "prod mean cumsum cumprod sort matprod"),
    **_named(arrays, "array eye ones zeros diag block kron outer reshape transpose roll"),
    "range": _range,
    "len": _len,
    "permutations": _permutations,
    "combinations": _combinations,
    "product": _product,
    **_named(linear, "tr det per inv eig singular_values spectral_radius"),
    **_named(linear, "expm logm sqrtm powm modulus gmean norm schatten frobenius"),
    **_named(information, "entropy marginal ptrace ptranspose von_neumann relative_entropy"),
    **_named(information, "fidelity vendi lcr"),
}
CONSTANTS = ("pi", "inf")

# What other systems call them, for the message about an unknown name. Each has the same meaning.
SYNONYMS = {
    **{"trace": "tr(A)", "ln": "log(x)", "π": "pi", "log10": "log(x) / log(10)"},
    **{"eigvalsh": "sort(eig(A))", "svdvals": "singular_values(A)", "matrix_power": "powm(A, t)"},
    **{"identity": "eye(n)", "pow": "x ** y", "binom": "comb(n, k)", "permanent": "per(A)"},
    **{"sorted": "sort(x)", "maximum": "max([x, y])", "minimum": "min([x, y])", "Inf": "inf"},
    **{"cot": "cos(x) / sin(x)", "logdet": "log(det(A))", "infinity": "inf", "oo": "inf"},
    **{"true": "True", "false": "False", "list": "[*s]", "inverse": "inv(A)"},
    **{"determinant": "det(A)", "conjugate": "conj(x)", "Re": "real(x)", "Im": "imag(x)"},
}
# Names with no one equivalent. Their advice says what each alternative means.
_SPECTRUM = (
    "Of a Hermitian matrix, `eig(A)` gives the eigenvalues in descending order and `sort(eig(A))` "
    "in ascending order. No function lists those of other matrices, or gives eigenvectors."
)
NEAR_FUNCTIONS = {
    **dict.fromkeys(("eigvals", "eigh", "eigs", "eigenvalues"), _SPECTRUM),
    "svd": "The singular values alone are `singular_values(A)`.",
    "dot": "Of vectors and matrices, the product is `x @ y`, which takes no complex conjugate.",
    "concatenate": "`block([x, y])` joins vectors, and `block([[A], [B]])` joins matrices' rows.",
}
NEAR_CONSTANTS = {
    "e": "Euler's number is `exp(1)`.",
    "i": "The imaginary unit is `1j`, and an index needs a loop: `sum(x[i] for i in range(n))`.",
    "I": "The identity matrix is `eye(n)`, and the imaginary unit is `1j`.",
}


def call(
    g: Builder, name: str, function: Function, args: list[Value], options: dict[str, Value]
) -> Value:
    """Apply a built-in function or domain, or say how it is called."""
    try:
        return function(g, *args, **options)
    except TypeError:
        import inspect

        parameters = list(inspect.signature(function).parameters.values())[1:]
        signature = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
        try:
            signature.bind(*args, **options)
        except TypeError as error:
            usage = str(signature).replace("*, ", "").replace("Fraction(1, 2)", "1/2")
            advice = " Give an axis by name, as in `axis=0`." * ("axis" in signature.parameters)
            raise Fault(f"{error}. The form is `{name}{usage}`.{advice}") from None
        raise
