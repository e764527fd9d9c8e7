"""The built-in names of the language."""

from collections.abc import Callable, Mapping
from functools import partial

from proofs_check.language.arithmetic import elementary
from proofs_check.language.builder import Builder, Value, load
from proofs_check.ops import ELEMENTARY

Function = Callable[..., Value]  # takes the Builder first


def _in(file: str, names: str) -> dict[str, str]:
    return {name: f"{file}:{name}" for name in names.split()}


# These read their own arguments: each takes the Reader, the tree of the call, and the scope.
FORMS: Mapping[str, str] = {**_in("spectral", "funm"), **_in("optima", "supremum infimum")}
# Text stands for what `load` finds there.
FUNCTIONS: Mapping[str, Function | str] = {
    **{str(op): partial(elementary, op) for op in ELEMENTARY},
    **_in("arithmetic", "sqrt real imag conj"),
    **_in("special", "log2 tan sinh cosh tanh comb factorial"),
    **_in("steps", "floor ceil sign gamma rank"),
    **_in("spectral", "eigvals roots numerical_radius convolve"),
    **{"abs": "arithmetic:absolute", "sum": "reductions:total"},
    **{"min": "reductions:smallest", "max": "reductions:largest"},
    **_in("reductions", "prod mean"),
    **_in("sequences", "cumsum cumprod sort roll"),
    **_in("arrays", "array eye transpose"),
    **_in("shapes", "ones zeros reshape"),
    **_in("eigenvalues", "eig"),
    **_in("blocks", "block kron outer"),
    **{"range": "combinatorics:whole_numbers", "len": "combinatorics:length"},
    **_in("combinatorics", "permutations combinations product matprod"),
    **_in("invariants", "tr diag det per"),
    **_in("matrix_functions", "inv expm logm sqrtm powm modulus gmean"),
    **_in("norms", "norm schatten frobenius singular_values spectral_radius"),
    **_in("information", "entropy von_neumann"),
    **_in("joint", "H I joint"),
    **{"all": "logic:every", "any": "logic:some"},
    **_in("subsystems", "marginal ptrace ptranspose"),
    **_in("divergences", "relative_entropy fidelity"),
    **_in("channels", "choi"),
    **_in("diversity", "vendi lcr"),
    **_in("graphs", "degrees edges laplacian signless_laplacian complement"),
    **_in("graphs", "distances eccentricities diameter radius"),
    **_in("graphs", "clique_number independence_number matching_number chromatic_number"),
    **FORMS,
}
ALIASES = {"Tr": "tr", "trace": "tr", "ln": "log"}
FUNCTIONS = {**FUNCTIONS, **{alias: FUNCTIONS[name] for alias, name in ALIASES.items()}}
CONSTANTS = ("pi", "inf")


def call(
    g: Builder, name: str, function: Function | str, args: list[Value], options: dict[str, Value]
) -> Value:
    """Apply a built-in function or domain, or say how it is called."""
    if isinstance(function, str):
        function = load(function)
    try:
        return function(g, *args, **options)
    except TypeError:
        load("usage:check")(name, function, args, options)
        raise
