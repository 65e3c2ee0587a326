"""What users stored with mldan 0.1.0 still works.

0.1.0.tar.xz is a study that that release made: `mldan init`, two tables of a benchmark of drawn
images, `mldan adapt images/A images/B --out adapted`, and `mldan predict adapted deep`.
"""

import shutil
import tarfile
from pathlib import Path

import pytest

from mldan.adapt import load
from report.made_up import read_csv
from workflow.studies import Folder


@pytest.fixture
def study(tmp_path):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return Folder(tmp_path / "study")


def test_its_study_says_how_to_upgrade_and_then_trains_nothing(study):
    stored = study.files("results/*/[rec]*/**/*") | study.files("data/**/*")
    tables = study.files("report/*/tables/*.csv")
    assert "mldan init ." in study.snakemake("benchmark_colours", fails=True)
    assert "Kept your Snakefile" not in study.run("mldan", "init", ".")
    assert not (study.root / "workflow/rules/jobs.smk").exists()
    console = study.run("snakemake", "--cores", "1", "benchmark_colours", "noisy")
    assert "4 reused from results/frozen, 0 to train" in console
    assert study.files("results/*/[rec]*/**/*") | study.files("data/**/*") == stored
    assert study.files("report/*/tables/*.csv") == tables


def test_its_stored_dataset_and_checkpoint_serve_a_new_evaluation(study):
    shutil.rmtree(study.root / "images")
    runs, before = study.runs(), read_csv(study.root / "report/frozen/tables/noisy.csv")
    study.run("mldan", "init", ".")
    study.snakemake("noisy", "noise_levels=0,1")
    clean, noisy = read_csv(study.root / "report/frozen/tables/noisy.csv")
    assert (clean["mean"], noisy["n"]) == (before[0]["mean"], "1")
    assert study.runs() == runs


@pytest.mark.parametrize(
    ("images", "before"), [("images/B", "adapted/predictions.csv"), ("deep", "deep.csv")]
)
def test_its_adapted_model_predicts_as_before(study, images, before):
    expected = [
        (row["path"], row["label"], pytest.approx(float(row["confidence"]), abs=2e-3))
        for row in read_csv(study.root / before)
    ]
    assert load(study.root / "adapted").predict(study.root / images) == expected
