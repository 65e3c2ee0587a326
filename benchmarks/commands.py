"""Time the commands that should answer at once. Run it in the checkout, which has records."""

import statistics
import subprocess
import time

COMMANDS = (
    "mldan --help",
    "mldan status --preset paper",
    "snakemake --cores 8 --dry-run all_tables --config preset=paper",
    "snakemake --cores 8 all_tables --config preset=frozen train=false",
)


def seconds(command: str) -> float:
    began = time.perf_counter()
    subprocess.run(command.split(), check=True, capture_output=True)
    return time.perf_counter() - began


if __name__ == "__main__":
    print("| Command | Median (s) | Range |\n|---|---|---|")
    for command in COMMANDS:
        _, *times = (seconds(command) for _ in range(4))
        print(
            f"| `{command}` | {statistics.median(times):.2f} | {min(times):.2f}-{max(times):.2f} |"
        )
