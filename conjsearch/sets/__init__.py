"""One class for each set that a variable may range over. Start at `base`."""

# They import the rest.
from conjsearch.sets import (  # noqa: F401
    correlations,
    graphs,
    integers,
    permutations,
    positivity,
    quantum,
    simple_graphs,
    spectra,
    stochastic,
)
