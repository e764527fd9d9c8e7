"""The bundled statements. Their folders say what is known of them, which only `list` reads."""

from pathlib import Path

from proofs_check.errors import BadInput

STATUSES = ("false", "true", "open")


def _paths() -> dict[str, Path]:
    folders = (Path(__file__).parent / status for status in STATUSES)
    files = (sorted(folder.glob("*.toml"), key=lambda file: file.stem) for folder in folders)
    return {file.stem: file for group in files for file in group}


def names() -> list[str]:
    return list(_paths())


def path(name: str) -> Path:
    paths = _paths()
    if name not in paths:
        from conjsearch.statements.spelling import nearest
        from proofs_check.language.messages import quoted

        raise BadInput(
            f"{quoted(name)} is neither a file nor a bundled statement.{nearest(name, paths)} "
            "`conjsearch list` shows the bundled ones."
        )
    return paths[name]
