"""One class for each set that a variable may range over. Start at `base`."""

from conjsearch.sets import correlations, graphs, stochastic  # noqa: F401 (they import the rest)
