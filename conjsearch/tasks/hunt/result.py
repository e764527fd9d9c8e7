"""What `hunt` and `read_run` return."""

import numpy as np

from conjsearch.store.run import Run


class HuntResult(Run):
    """A run that shows itself: `print` gives the command's account, and a notebook its report."""

    @property
    def witness(self) -> dict[str, np.ndarray] | None:
        """The simplest counterexample in floats, by name, or None. Of a box it is the centre."""
        from conjsearch.sets.rationals import to_floats
        from conjsearch.witness.joint_forms import natural_shape

        if not self.certified_cells:
            return None
        found = self.findings.certificate(self.simplest_first[0])
        domains = found.statement.program(found.cell).domains
        return {k: to_floats(x).reshape(natural_shape(domains[k])) for k, x in found.point.items()}

    def __str__(self) -> str:
        from conjsearch.report.account import account

        return account(self)

    def __repr__(self) -> str:
        starts = self.total.starts
        return f"<HuntResult {self.verdict} after {starts:,} starts, in {self.directory}>"

    def _repr_html_(self) -> str:
        from conjsearch.report import render

        return render(self.directory)
