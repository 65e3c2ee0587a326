"""Signals, kills, second writers and full disks."""

import errno
import json
import os
import signal
import sys
from pathlib import Path

import pytest

from mldan.cli.app import main
from mldan.cli.status import Status
from mldan.errors import plain_errors
from mldan.files import atomic, locked, write_text
from mldan.plan.planner import Plan
from mldan.plan.study import load_study
from mldan.records.results import Results
from mldan.stages.chain import work_through
from mldan.stages.train import train as train_run
from mldan.train.loader import Loader
from mldan.train.loop import Trainer
from mldan.train.runner import OutOfTime
from workflow.studies import zero_half

TRAIN = ("train", "--dataset", "shapes", "--task", "A-B", "--method", "dann")


def planned(**changes):
    plan = Plan(load_study(changes))
    return plan, plan.run("shapes", "A-B", "dann", 0)


def train(**changes):
    plan, run = planned(**changes)
    work_through(plan, [run])
    return Results(plan.study).record(run)


@pytest.fixture
def signals_exit():
    """Ctrl-C too, which a test run that was started in the background would ignore."""
    handlers = {signal.SIGTERM: lambda *_: sys.exit(143), signal.SIGINT: signal.default_int_handler}
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_saves_the_run_and_it_goes_on_exactly(
    shapes, signals_exit, monkeypatch, capsys, number
):
    advance = Trainer.advance

    def interrupted(trainer, until):
        if trainer.done >= 2:
            signal.raise_signal(number)
        advance(trainer, until)

    with monkeypatch.context() as patch, pytest.raises((SystemExit, KeyboardInterrupt)):
        patch.setattr(Trainer, "advance", interrupted)
        train()
    assert shapes.runs() == {}
    resumed = train()
    assert "resuming from step" in capsys.readouterr().err
    unbroken = train(results_dir="unbroken")
    assert (resumed.losses, resumed.history) == (unbroken.losses, unbroken.history)
    assert shapes.files("results/**/*.safetensors") == {}


def test_a_second_writer_waits_and_then_reuses_the_record(shapes):
    record = train(results_dir="elsewhere")
    plan, run = planned()
    results = Results(plan.study)
    with locked(results.run_work_dir(run) / "lock"):
        assert Status(plan.study, ["benchmark_shapes"]).state(run) == "running"
        second = shapes.start("mldan", *TRAIN, "--json")
        assert "Waiting for another process" in second.stdout.readline()
        write_text(results.new_run_path(run, record.digests.data), record.model_dump_json())
    output = second.communicate()[0]
    assert json.loads(output[output.index("{") :]) == record.model_dump(mode="json")
    assert len(shapes.runs()) == 1


def test_a_full_disk_is_one_clear_error_and_leaves_nothing_half_written(shapes, monkeypatch):
    write = Path.write_text

    def until_full(path, text, **options):
        if "runs" not in path.parts:
            return write(path, text, **options)
        write(path, text[:10], **options)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", until_full)
    monkeypatch.setattr(sys, "argv", ["mldan", *TRAIN])
    with pytest.raises(SystemExit, match="the disk is full"):
        main()
    assert shapes.files("results/*/runs/**/*") == {}


def test_a_write_clears_away_what_a_killed_writer_of_that_file_left(tmp_path):
    for name in ("a[1].json", "b.json"):
        (tmp_path / f".partial-0123abcd-{name}").write_text("half")
    write_text(tmp_path / "a[1].json", "whole")
    assert {path.name for path in tmp_path.iterdir()} == {"a[1].json", ".partial-0123abcd-b.json"}


def test_of_two_writers_at_once_one_stands_whole(tmp_path):
    with atomic(tmp_path / "note") as scratch:
        scratch.write_text("slow")
        write_text(tmp_path / "note", "quick")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["quick"]


def test_a_damaged_state_is_not_resumed_from(shapes, capsys):
    unbroken, (plan, run) = train(results_dir="unbroken"), planned()
    loader = Loader(plan.study)
    with pytest.raises(OutOfTime):
        train_run(loader, run, keep_weights=False, deadline=0)
    [state] = shapes.root.glob("results/**/*.safetensors")
    zero_half(state)
    assert train().losses == unbroken.losses
    assert "is damaged, so its run starts again" in capsys.readouterr().err


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("can't allocate memory: 8 GB")])
def test_a_lack_of_memory_is_one_clear_error(error):
    with pytest.raises(SystemExit, match="not enough memory"), plain_errors():
        raise error


def test_only_a_file_that_is_open_for_writing_is_synced(tmp_path, monkeypatch):
    """Windows refuses any other."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: os.write(descriptor, b""))
    write_text(tmp_path / "note", "whole")
    assert (tmp_path / "note").read_text() == "whole"
