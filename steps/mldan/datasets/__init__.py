"""Benchmarks: downloading, verifying, packing and decoding them. No torch."""
