"""Golden runs: a few steps of every method, whose numbers pin what the code does."""
