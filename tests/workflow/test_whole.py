"""The real workflow, on a demo of a few steps: from an empty folder to a colleague's clone."""

import re
import shutil
import zipfile
from itertools import pairwise
from pathlib import Path

import pytest

from report.made_up import read_csv
from workflow.studies import Folder

TINY = {"seeds": [0], "set": {"steps": 4, "history": 1}, "noise": {"images": 4}}


@pytest.fixture(scope="module")
def finished(empty, tmp_path_factory):
    study = empty.copy(tmp_path_factory.mktemp("finished") / "my study")
    study.configure(**TINY, datasets=["office31"])
    study.run("git", "commit", "--all", "--message", "Start")
    study.console = study.snakemake("all_tables")
    return study


@pytest.fixture(scope="module")
def pushed(finished, tmp_path_factory):
    root = tmp_path_factory.mktemp("pushed")
    study = finished.copy(root / "study")
    study.snakemake("save")
    study.run("dvc", "remote", "add", "--default", "folder", str(root / "remote"))
    study.run("git", "commit", "--all", "--message", "Save")
    study.run("dvc", "push")
    return study


@pytest.fixture
def clone(pushed, finished, tmp_path):
    pushed.run("git", "clone", ".", str(tmp_path / "clone"))
    # Only to spare the test the time that features take.
    shutil.copytree(finished.root / "cache/features", tmp_path / "clone/cache/features", True)
    return Folder(tmp_path / "clone", pushed.package)


def test_all_tables_writes_ten_tables_and_ends_with_the_summary(finished):
    report = finished.root / "report" / "demo"
    assert all((report / "tables" / f"table_{n:02}.tex").exists() for n in range(1, 11))
    assert (report / "index.html").exists()
    assert "Pretraining check passed" in finished.console
    assert "Finished jobid" not in finished.console
    assert "leaked" not in finished.console
    assert finished.console.splitlines()[-1].startswith("Leave out datasets=")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles(finished):
    assert (finished.root / "report" / "demo" / "report.pdf").read_bytes().startswith(b"%PDF")


def test_ila_da_and_extended_fill_their_tables_and_figures(finished, tmp_path):
    study = finished.copy(tmp_path / "study")
    report = study.root / "report" / "demo"
    study.run("snakemake", "--cores", "1", "ila_da", "extended")
    filled = {
        name: [cell["column"] for cell in read_csv(report / f"tables/{name}.csv") if cell["mean"]]
        for name in ("ila_da", "extended", "extended_controls", "extended_ila_da")
    }
    assert filled["ila_da"] == ["Office-31 stand-in"] * 5
    assert [len(filled[name]) for name in list(filled)[1:]] == [25 * 7, 3 * 3, 6 * 7]
    assert len(study.files("results/demo/evaluations/**/*.embedding-*")) == 2
    for figure in ("ila_da_embedding", "extended_curves"):
        assert f'id="part-{figure}"' in (report / "index.html").read_text()


def test_a_file_is_a_target(finished, tmp_path):
    study = finished.copy(tmp_path / "study")
    table, other = (study.root / f"report/demo/tables/table_0{n}.tex" for n in (4, 8))
    whole = table.read_bytes()
    other.unlink()
    for spoil in (table.unlink, lambda: table.write_text("edited")):
        spoil()
        console = study.snakemake("report/demo/tables/table_04.tex")
        assert table.read_bytes() == whole and not other.exists()
        assert "index.html" not in console
    assert study.runs() == finished.runs()


def test_snakemakes_own_views_show_the_work(finished, tmp_path):
    summary = finished.run("snakemake", "--summary")
    assert "results/demo/outputs/train/" in summary and "tables/table_04.tex" in summary
    graph = finished.run("snakemake", "--rulegraph")
    rules = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(rules[a], rules[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    chain = "dataset decode check_pretraining features train evaluate table report all_tables"
    assert {
        *pairwise(chain.split()),
        ("pretrained_weights", "features"),
        ("figure", "report"),
    } <= edges
    assert finished.run("snakemake", "--dag").count("label =") > 30
    finished.run("snakemake", "--report", tmp_path / "report.zip")
    held = {Path(name).name for name in zipfile.ZipFile(tmp_path / "report.zip").namelist()}
    assert {"table_04.tex", "figure_03.png"} <= held


def test_the_linter_misses_only_software_environments(study):
    lints = set(re.findall(r"\* (.*):", study.run("snakemake", "--lint", fails=True)))
    assert lints == {"Specify a conda environment or container for each rule."}


@pytest.mark.parametrize("force", [("-F",), ("-R", "train")])
def test_forcing_trains_again_and_loses_no_record(shapes, force):
    shapes.snakemake("benchmark_shapes")
    before = shapes.runs()
    shapes.run("snakemake", "--cores", "1", "benchmark_shapes", *force)
    assert before.items() < shapes.runs().items() and len(shapes.runs()) == 2 * len(before)
    used = {row["record"] for row in read_csv(shapes.root / "results/paper/summary.csv")}
    assert {f"results/paper/{name}" for name in used} == shapes.runs().keys() - before.keys()


def test_datasets_limits_training_and_drops_no_row(finished, tmp_path):
    study = finished.copy(tmp_path / "study")
    study.snakemake("table_4", "datasets=visda")
    assert study.files("results/demo/summary.csv") == finished.files("results/demo/summary.csv")
    assert study.tables() == finished.tables()


@pytest.mark.parametrize("name", ["demo/report.pdf", "demo/figures/sweeps.png"])
def test_a_users_own_files_are_never_replaced(study, name):
    (mine := study.root / "mine" / name).parent.mkdir(parents=True)
    mine.write_text("mine")
    console = study.snakemake("all_tables", "report_dir=mine", "train=false", fails=True)
    assert f"mldan did not write mine/{name}" in console
    assert study.files("mine/**/*") == {f"mine/{name}": b"mine"}


def test_a_place_that_cannot_be_written_is_one_line(study):
    console = study.snakemake("table_7", "report_dir=Snakefile/x", "train=false", fails=True)
    assert console.splitlines()[-1] == f"Error: {study.root}/Snakefile is a file, not a folder."


def test_two_clones_that_trained_the_same_run_merge(shapes, tmp_path):
    shapes.run("git", "add", "--all")
    shapes.run("git", "commit", "--message", "Start")
    shapes.run("git", "clone", ".", tmp_path / "clone")
    clone = Folder(tmp_path / "clone", shapes.package)
    for each in (shapes, clone):
        each.run("mldan", "work", "benchmark_shapes/dann/A-B")
        each.snakemake("benchmark_shapes", "train=false")
        each.run("git", "add", "results", "report")
        each.run("git", "commit", "--message", "Train")
    clone.run("git", "pull", "--no-rebase", "--no-edit")
    assert "1 filled" in clone.snakemake("benchmark_shapes", "train=false")
    assert (len(clone.runs()), len(read_csv(clone.root / "results/paper/summary.csv"))) == (2, 1)


def test_the_demo_leaves_git_clean(finished):
    assert finished.run("git", "status", "--porcelain") == ""


def test_a_clone_pulls_and_trains_nothing(pushed, clone):
    clone.run("dvc", "pull")
    assert ", 0 to train" in clone.snakemake("all_tables")
    assert clone.tables() == pushed.tables()
    for pattern in ("results/demo/[rec]*/**/*", "data/**/*"):
        assert clone.files(pattern) == pushed.files(pattern)
    assert clone.run("git", "status", "--porcelain") == ""


def test_a_new_noise_level_reruns_only_that_evaluation_from_what_dvc_restores(pushed, clone):
    scratch = "my {scratch} isn't $HOME"
    before = clone.files("results/demo/evaluations/**/*")
    console = clone.snakemake("table_10", "noise_levels=0,2", f"data_dir={scratch}")
    assert "Restored demo PenPhoto from DVC" in console
    assert (clone.root / scratch / "demo" / "manifest.json").exists()
    assert clone.runs() == pushed.runs()
    added = clone.files("results/demo/evaluations/**/*").keys() - before.keys()
    assert len(added) == 8 and all(".noise-" in name for name in added)
    assert b"In=2" in clone.tables()["report/demo/tables/table_10.csv"]


def test_weights_that_no_remote_has_are_trained_again_and_the_old_record_stays(pushed, clone):
    clone.run("dvc", "remote", "remove", "folder")
    arguments = ("work", "table_10/DA*/Font-PenPhoto/0", "--config", "noise_levels=1")
    assert "so it is trained again" in clone.run("mldan", *arguments)
    assert pushed.runs().items() < clone.runs().items()
    assert [name[-14:-11] for name in clone.runs().keys() - pushed.runs().keys()] == [".2-"]


def test_a_missing_dataset_costs_only_its_own_cells(shapes):
    (shapes.root / "config" / "tables" / "table_07.yaml").write_text(
        "targets: [table_7, benchmark_shapes]\ncaption: VisDA.\ncolumns: [{dataset: visda}]\n"
        "rows: [{label: DANN, method: dann}]\n"
    )
    console = shapes.snakemake("benchmark_shapes", fails=True)
    assert "Cells: 6 filled, 1 missing" in console
    assert console.splitlines()[-1].endswith("Supply it with: mldan data add visda PATH")
    assert "CalledProcessError" not in console
    status = shapes.run("mldan", "status", "benchmark_shapes")
    assert "Runs: 4 done, 0 running, 0 failed, 1 to do" in status
    failed = [line.split(": ")[1] for line in status.splitlines() if line.startswith("Failed")]
    assert len(failed) == 2 and all((shapes.root / log).is_file() for log in failed)
    assert "Error: VisDA-2017 lacks Syn" in status


def test_changed_data_stops_a_call_that_has_nothing_to_train(shapes):
    shapes.snakemake("benchmark_shapes")
    [pack] = (shapes.root / "data" / "shapes").glob("A.*.pack")
    pack.write_bytes(pack.read_bytes() + b"!")
    console = shapes.snakemake("benchmark_shapes", fails=True)
    assert "has changed since it was stored" in console and "Traceback" not in console


def test_a_dry_run_plans_the_paper_without_data_or_a_gpu(study):
    console = study.run("snakemake", "--dry-run", "--config", "preset=paper")
    planned = next(line.split()[1] for line in console.splitlines() if line.startswith("train "))
    assert int(planned) > 700 and f"all_tables needs {planned} runs" in console
    assert not (study.root / "logs").exists()


def test_the_paper_without_a_gpu_stops_before_any_job(study):
    console = study.snakemake("table_7", "preset=paper", fails=True)
    assert "days on a CPU" in console and "device=cpu" in console
    assert not (study.root / "logs").exists()
    assert "6 missing" in study.snakemake("table_7", "preset=paper", "train=false")


def test_a_misspelt_setting_is_one_line(study):
    last = study.snakemake("all_tables", "sed=1", fails=True).splitlines()[-1]
    assert last == "Error: Configuration: unknown setting 'sed'. Did you mean 'seeds'?"
