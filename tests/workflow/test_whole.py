"""The real workflow, on a demo of a few steps: from an empty folder to a colleague's clone."""

import shutil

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
    shutil.copytree(finished.root / "cache", tmp_path / "clone" / "cache")
    return Folder(tmp_path / "clone", pushed.package)


def test_all_tables_writes_ten_tables_and_ends_with_the_summary(finished):
    report = finished.root / "report" / "demo"
    assert all((report / "tables" / f"table_{n:02}.tex").exists() for n in range(1, 11))
    assert (report / "index.html").exists()
    assert "Pretraining check passed" in finished.console
    assert "Finished jobid" not in finished.console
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
    assert [len(filled[name]) for name in list(filled)[1:]] == [14 * 8, 3 * 3, 6 * 7]
    assert len(study.files("results/demo/evaluations/**/*.embedding-*")) == 2
    for figure in ("ila_da_embedding", "extended_curves"):
        assert f'id="part-{figure}"' in (report / "index.html").read_text()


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
    assert [name[-7:] for name in clone.runs().keys() - pushed.runs().keys()] == [".2.json"]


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
