"""Saving data in DVC and restoring it, with a folder as the remote."""

import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mldan.errors import UserError
from mldan.plan.study import load_study
from mldan.records.save import save_study
from mldan.stages.dataset import ensure
from workflow.studies import Folder

WITHOUT_TOOLS = """
import sys
from importlib.machinery import PathFinder
find, absent = PathFinder.find_spec, ("dvc", "snakemake", "pi_heif", "pandas", "timm")
PathFinder.find_spec = lambda name, *rest: None if name in absent else find(name, *rest)
from mldan.cli.app import main
main()
"""


@pytest.fixture
def clone(shapes, tmp_path, monkeypatch):
    """Of a study whose data was saved and pushed. The clone lacks the image folders."""
    ensure(load_study(), "shapes", ["A", "B"])
    save_study(load_study())
    shapes.run("dvc", "remote", "add", "--default", "folder", str(tmp_path / "remote"))
    shapes.run("git", "commit", "--all", "--message", "Save")
    shapes.run("dvc", "push")
    shapes.run("git", "clone", ".", str(tmp_path / "clone"))
    monkeypatch.chdir(tmp_path / "clone")
    return Folder(tmp_path / "clone", shapes.package)


def test_domains_come_back_one_by_one_and_saving_forgets_no_absent_one(shapes, clone):
    ensure(load_study(), "shapes", ["A"])
    assert len(clone.files("data/*/*.pack")) == 1
    save_study(load_study())
    assert clone.run("git", "status", "--porcelain") == ""
    ensure(load_study(), "shapes", ["B"])
    assert clone.files("data/**/*") == shapes.files("data/**/*")


def test_a_damaged_or_absent_copy_is_passed_over_for_the_usual_source(
    shapes, clone, tmp_path, capsys
):
    kept = [p for p in (tmp_path / "remote").rglob("*") if p.is_file()]
    first, second = (p for p in kept if p.read_bytes().startswith(b"mldan pack"))
    first.unlink()
    second.unlink()
    second.write_bytes(b"damaged")
    shutil.copytree(shapes.root / "images", clone.root / "images")
    ensure(load_study(), "shapes", ["A", "B"])
    assert capsys.readouterr().err.count("DVC cannot supply") == 2
    assert clone.files("data/**/*") == shapes.files("data/**/*")


def test_a_pointer_to_data_that_nobody_has_gives_way_to_the_data_that_is_here(shapes, capsys):
    unknown = f"outs:\n- md5: {'0' * 32}.dir\n  hash: md5\n  path: data\n"
    (shapes.root / "data.dvc").write_text(unknown)
    ensure(load_study(), "shapes", ["A", "B"])
    save_study(load_study())
    assert "now describes the data that is here" in capsys.readouterr().err
    assert "nfiles: 3" in (shapes.root / "data.dvc").read_text()


def test_training_needs_neither_dvc_nor_snakemake_nor_git(shapes):
    (shapes.root / "data.dvc").write_text("outs:\n- path: data\n")
    shapes.environment["PATH"] = ""
    output = shapes.run(sys.executable, "-c", WITHOUT_TOOLS, "work", "benchmark_shapes/dann/A-B/0")
    assert "1 of 1 runs are finished" in output


def test_saving_says_what_it_cannot_reach(study, tmp_path, capsys):
    save_study(load_study({"data_dir": tmp_path, "results_dir": tmp_path}))
    said = capsys.readouterr().err
    assert "The data is not saved" in said and "The results are not saved" in said
    shutil.rmtree(study.root / ".dvc")
    with pytest.raises(UserError, match="mldan init"):
        save_study(load_study())


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(401)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


def test_a_remote_that_refuses_stops_saving_and_restoring(shapes, clone, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Refusing)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    clone.environment["no_proxy"] = "127.0.0.1"
    pointer = clone.files("data.dvc")
    clone.run("dvc", "remote", "modify", "folder", "url", f"http://127.0.0.1:{server.server_port}")
    assert "401" in clone.run("mldan", "work", "benchmark_shapes/dann/A-B", fails=True)
    shutil.copytree(shapes.root / "data", clone.root / "data", dirs_exist_ok=True)
    assert "401" in clone.snakemake("save", fails=True)
    server.shutdown()
    assert clone.files("data.dvc") == pointer
