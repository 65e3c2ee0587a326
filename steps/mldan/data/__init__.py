"""Downloading, verifying and decoding datasets."""
