"""The jobs' logs: `logs/PRESET/RULE/JOB.log`, with a benchmark once the job has ended well."""

from pathlib import Path


def lock_of(log: Path) -> Path:
    """Held while the job runs."""
    return log.with_suffix(".lock")


def ended_well(log: Path) -> bool:
    return log.with_suffix(".tsv").exists()


def read_log(log_path: Path) -> tuple[list[str], str]:
    """A log's messages, and the progress bar that it ends with, if any."""
    try:
        text = log_path.read_bytes().decode(errors="replace")
    except FileNotFoundError:  # Snakemake removes it just before a retry.
        text = ""
    *lines, bar = (line.rpartition("\r")[2].rstrip() for line in text.split("\n"))
    return list(filter(None, lines)), bar
