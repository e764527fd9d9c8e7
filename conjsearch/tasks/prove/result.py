"""What `prove` and `decide` return."""

from typing import Any

from conjsearch.report import proofs
from conjsearch.store.proving import Proving


class ProofResult(Proving):
    """`print` gives the command's account, and a notebook shows the report."""

    @property
    def text(self) -> str:
        """The statement and its proofs, in full."""
        return proofs.full_text(self)

    @property
    def latex(self) -> str:
        """The same as a LaTeX document."""
        return proofs.full_latex(self)

    @property
    def witness(self) -> Any:
        """The simplest counterexample, as `HuntResult.witness` gives it, or None."""
        return getattr(self.hunt, "witness", None)

    def __getattr__(self, name: str) -> Any:
        """Whatever else a `HuntResult` has, such as `table`."""
        if name.startswith("_") or self.hunt is None:
            raise AttributeError(f"this ProofResult has no attribute {name!r}")
        return getattr(self.hunt, name)

    def __str__(self) -> str:
        return proofs.proving_account(self)

    def __repr__(self) -> str:
        scope = " for every size" * (self.scope == "every size")
        return f"<ProofResult {self.verdict}{scope}, in {self.directory}>"

    def _repr_html_(self) -> str:
        from conjsearch.report import render

        return render(self.directory)
