"""What is kept of runs, how it is found again, and DVC. No torch."""
