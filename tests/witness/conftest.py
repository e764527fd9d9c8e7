import pytest

from conjsearch.witness import confirm
from proofs_check.certificate import from_document
from proofs_check.exact import Verdict, decide
from proofs_check.language import Statement


@pytest.fixture
def run():
    """Confirm candidates in the last cell of a statement, which is given by its keys."""

    def run(claim, variables, *points, stop=lambda: False, move=True, **keys):
        options = {key: keys.pop(key) for key in ("simplify", "on_certified") if key in keys}
        statement = Statement({"claim": claim, "variables": variables, **keys})
        return confirm(statement, statement.cells[-1], points, stop, move=move, **options)

    return run


@pytest.fixture
def certified():
    """The certificate of an outcome, once it has passed the check that `verify` makes."""

    def certified(outcome):
        assert outcome.finding.status == "certified"
        certificate = from_document(outcome.finding.document)
        statement, cell = certificate.statement, certificate.cell
        assert statement.cells[outcome.finding.cell] == cell
        assert decide(statement.program(cell), certificate.point).verdict is Verdict.VIOLATED
        return certificate

    return certified
