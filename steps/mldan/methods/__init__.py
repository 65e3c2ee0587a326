"""One file per method, with its settings beside it."""
