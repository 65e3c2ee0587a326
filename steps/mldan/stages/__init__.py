"""One entry point for each of the workflow's rules."""
