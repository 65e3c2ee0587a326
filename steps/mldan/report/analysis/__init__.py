"""From records to cells and verdicts."""
