"""What this machine offers, asked without importing torch."""

from functools import cache


@cache
def cpu_count() -> int:
    """Cores that this process may use, within its affinity mask and its container's quota."""
    import joblib

    return int(joblib.cpu_count())
