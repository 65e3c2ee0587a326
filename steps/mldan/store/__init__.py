"""Paths, atomic writes, locks and records. No torch."""
