"""Users' own datasets, as a suite's [data] tables describe them."""
