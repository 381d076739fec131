"""Methods that run outside fsbench: data and episodes go out, and predictions come in."""
