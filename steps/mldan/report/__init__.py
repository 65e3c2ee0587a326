"""Aggregation and rendering. No torch."""
