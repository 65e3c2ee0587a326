"""Scoring, noise tests and distances."""
