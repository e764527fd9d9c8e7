"""`python -m proofs_check`: the checking commands, with none of the search's code."""

import os
import sys

if __name__ == "__main__":
    # With -m, a `fractions.py` that came with a stranger's certificates would be run as Python's.
    if not sys.flags.safe_path and sys.path[0] != os.path.dirname(os.path.dirname(__file__)):
        del sys.path[0]

    import argparse

    from proofs_check.command import dispatch, load_commands, run_as_process

    parser = argparse.ArgumentParser(
        prog="python -m proofs_check", description="Check certificates and proofs exactly."
    )
    commands = load_commands("proofs_check.cli", ("verify", "prove"), None)
    run_as_process(lambda: dispatch(parser, commands, None))
