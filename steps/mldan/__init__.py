"""Unsupervised domain adaptation for images: reproduce it, then use it."""

__version__ = "0.1.0"
