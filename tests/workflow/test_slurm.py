"""profiles/slurm on a real one-node Slurm. Start it first: see local_slurm.sh."""

import os
import time
from pathlib import Path

import pytest

from report.made_up import read_csv
from workflow.studies import edit

FOLDER = Path(os.environ.get("MLDAN_SLURM_DIR", "/tmp/mldan-slurm"))

pytestmark = pytest.mark.skipif(
    not (FOLDER / "slurmd.pid").exists(), reason="local_slurm.sh is not running"
)


def test_all_tables_through_slurm_with_one_job_cancelled_and_resumed(empty, tmp_path):
    study = empty.copy(tmp_path / "my study")
    study.environment["SLURM_CONF"] = str(FOLDER / "slurm.conf")
    study.configure(seeds=[0], datasets=["visda"], set={"steps": 400})
    with (study.root / "console").open("w") as console:
        snakemake = study.start(
            *("snakemake", "--profile", "profiles/slurm", "all_tables"),
            *("--slurm-init-seconds-before-status-checks", "3"),
            stdout=console,
        )
        while not study.runs() and snakemake.poll() is None:
            time.sleep(0.1)
        time.sleep(0.5)  # The job's second run is under way by now.
        [job] = study.run("squeue", "--noheader", "--states=running", "--format=%i").split()
        asked = study.run("scontrol", "show", "job", job)
        study.run("scancel", job)
        snakemake.wait()
    console = (study.root / "console").read_text()
    assert snakemake.returncode == 0, console
    assert "NumTasks=1" in asked and "gpu:1" in asked and "MinMemoryNode=16000M" in asked
    assert "CANCELLED" in console
    assert "resuming from step" in console
    assert [cell["n"] for cell in read_csv(study.root / "report/demo/tables/table_07.csv")] == [
        "1"
    ] * 6
    assert "are not done" not in console


def test_a_refused_job_says_why(shapes):
    shapes.environment["SLURM_CONF"] = str(FOLDER / "slurm.conf")
    edit(
        shapes.root / "profiles/slurm/config.yaml",
        "# slurm_partition: gpu",
        "slurm_partition: absent",
    )
    command = ("snakemake", "--profile", "profiles/slurm", "benchmark_shapes", "--retries", "0")
    assert "invalid partition specified" in shapes.run(*command, fails=True)
