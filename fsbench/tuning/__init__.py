"""Search spaces, trials, and the file of tuned values."""
