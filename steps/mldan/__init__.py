"""Unsupervised domain adaptation for images: reproduce it, then use it."""
