"""Typed settings, tables and run identity. No torch."""
