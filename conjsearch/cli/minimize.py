"""`minimize`: the least value that the search can prove to be reached."""

from functools import partial

from conjsearch.cli import maximize

register = partial(maximize.register, aim="minimize", extreme="least")
run = maximize.run
