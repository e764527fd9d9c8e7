import os
import sys

if __name__ == "__main__":
    # With -m, a `fractions.py` in the working directory would be run in place of Python's.
    if not sys.flags.safe_path and sys.path[0] != os.path.dirname(os.path.dirname(__file__)):
        del sys.path[0]

    from conjsearch.cli import console

    console()
