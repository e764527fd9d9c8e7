"""`diversity`: LCR and Vendi scores of a table, communities, embeddings or a matrix."""

import argparse
import itertools
import re
import sys
import warnings
from pathlib import Path

from proofs_check.command import Exit


def register(subparsers: argparse._SubParsersAction) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(
        "diversity",
        help="measure the diversity of your own data",
        description="LCR and Vendi scores of a table of features, a table of communities, "
        "embeddings or a similarity matrix.",
        argument_default=argparse.SUPPRESS,
    )
    # Otherwise argparse takes the value in `--q -inf,0` for an option.
    parser._negative_number_matcher = re.compile(r"-(\.?\d|inf)")
    add = parser.add_argument
    add("data", metavar="FILE", help="CSV, TSV, Parquet, xlsx or .npy")
    add("--json", action="store_true", help="print one JSON value; notes go to standard error")
    add("--plot", metavar="PATH", help="write a .png, .svg or .pdf of the scores")

    add = parser.add_argument_group("what to measure").add_argument
    add("--q", metavar="ORDERS", help="from -inf to inf (default: 0,1,2,inf)")
    add("--scores", metavar="NAMES", help="lcr, vendi or both (default: lcr,vendi)")
    add("--weights", metavar="COLUMN", help="how common each row is; a file also serves")
    add("--by", metavar="COLUMN", help="partition LCR by these classes; a file also serves")
    add("--reference", metavar="COLUMN", help="cross and relative entropy against other weights")
    add("--against", metavar="FILE", help="the same, against a second data set")
    add("--eigen", type=int, metavar="N", help="the N leading eigen-elements")
    add("--ordinariness", action="store_true", help="each element's mean similarity to all, Zp")
    add("--entropy", choices=("bits", "nats"), help="entropies in place of effective numbers")

    add = parser.add_argument_group("communities").add_argument
    add("--communities", choices=("rows", "columns"), help="FILE holds abundances, a site in each")
    add("--species", metavar="COLUMN", help="FILE is a long table; --by names its sites")
    add("--traits", metavar="FILE", help="the features of each species, by name")
    add("--similarity", metavar="FILE", help="the species' similarity matrix, by name")
    add("--tree", metavar="FILE", help="the species' Newick tree")

    add = parser.add_argument_group("similarity").add_argument
    add(
        "--kernel",
        metavar="NAME",
        help="exp (default): exp(-k d) with Euclidean d; rmsd: the same with root-mean-square d; "
        "rbf: exp(-k d^2); inverse: 1/(1 + k d); cosine; gower: numbers and text; bray-curtis; "
        "jaccard; tanimoto; taxonomy: shared ranks; identity: Hill numbers; precomputed: FILE is "
        "the similarity matrix; distances: FILE holds d, for exp(-k d)",
    )
    add("--k", metavar="K", help="one or several (default: the middle of the non-trivial range)")
    add("--half-distance", metavar="D", help="in place of k: where similarity is 1/2")
    add("--sweep", action="store_true", help="vary k over that range, and write a plot")
    add("--standardize", action="store_true", help="give each column mean 0 and variance 1")
    add("--device", choices=("auto", "cpu", "gpu"), help="for distance kernels (default: auto)")

    table = parser.add_argument_group("reading a table")
    add = table.add_argument
    add("--columns", action="append", metavar="A,B", help="use exactly these as features")
    add("--drop", action="append", metavar="A,B", help="leave these out")
    add("--keep", action="append", metavar="A,B", help="use these, though they look like IDs")
    add(
        "--missing",
        metavar="RULE",
        help="error (default); drop the row; zero; or keep: Gower skips it, and NA is a name",
    )
    add_dialect_options(table)
    return parser


def add_dialect_options(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns")
    add("--footer", type=int, metavar="N", help="leave out N last rows; 0 says that all are data")
    add("--sep", metavar="CHARACTER", help="between cells; also tab or space")
    add("--decimal", metavar="MARK", help=". or ,")
    add("--sheet", metavar="NAME", help="of an xlsx file that has several")


def run(arguments: argparse.Namespace) -> int:
    from conjsearch.data import output
    from conjsearch.data.api import DiversityWarning, diversity

    options = {name: value for name, value in vars(arguments).items() if name != "run"}
    as_json = options.pop("json", False)
    if options.get("sweep"):
        options.setdefault("plot", _unused_name(f"{Path(arguments.data).stem}-sweep"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DiversityWarning)
        table = diversity(**options)

    notes = table.notes
    if "plot" in options:
        notes.append(f"The plot is in {options['plot']!r}.")
    print(*notes, sep="\n", file=sys.stderr if as_json else sys.stdout)
    print(output.as_json(table) if as_json else "\n" + output.as_text(table))
    return Exit.OK


def _unused_name(stem: str) -> str:
    numbered = (f"{stem}-{number}.png" for number in itertools.count(2))
    return next(n for n in itertools.chain([f"{stem}.png"], numbered) if not Path(n).exists())
