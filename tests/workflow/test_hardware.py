"""Sharing cores and GPUs, and what is said where there is no GPU. The cards are made up."""

import os
import re
import sys

import pytest
import torch

from mldan import cards
from mldan.errors import UserError
from mldan.plan.planner import Plan, runs_of
from mldan.plan.study import Study
from mldan.records.estimates import refuse_slow_cpu, seconds_to_train
from mldan.stages.chain import work_through
from mldan.train.compute import Compute
from mldan.train.loader import Loader
from report.made_up import PROVENANCE, MadeUpStudy

HOLD_A_CARD = """
import os, sys
from mldan.stages.gpus import own_card
from mldan.plan.study import Study
print("asking", flush=True)
with own_card(Study()):
    print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
    sys.stdin.read()
"""


def holder(study):
    process = study.start(sys.executable, "-c", HOLD_A_CARD, stdin=-1)
    assert process.stdout.readline() == "asking\n"
    return process


def test_each_job_gets_its_own_visible_card_and_a_killed_one_frees_it(study):
    study.environment["CUDA_VISIBLE_DEVICES"] = "2,5"
    holders = {job.stdout.readline(): job for job in (holder(study), holder(study))}
    assert holders.keys() == {"2\n", "5\n"}
    third = holder(study)
    holders["5\n"].kill()
    assert third.stdout.readline() == "5\n"
    for job in (*holders.values(), third):
        job.communicate()


def test_slurm_jobs_that_each_see_a_card_0_do_not_wait_for_one_another(study):
    jobs = []
    for number in "12":
        study.environment |= {"CUDA_VISIBLE_DEVICES": "0", "SLURM_JOB_ID": number}
        jobs.append(holder(study))
    assert [job.stdout.readline() for job in jobs] == ["0\n", "0\n"]
    for job in jobs:
        job.communicate()


@pytest.mark.parametrize(
    ("visible", "expected"),
    [("", ()), ("-1", ()), ("1, 3,-1,2", ("1", "3")), ("GPU-8a,MIG-4f", ("GPU-8a", "MIG-4f"))],
)
def test_cards_are_those_that_cuda_would_see(monkeypatch, visible, expected):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert cards.cards("auto") == expected
    assert cards.cards("cpu") == ()


def test_with_no_choice_made_the_driver_lists_the_cards(study, tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\nprintf '0\\n1\\n'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    del study.environment["CUDA_VISIBLE_DEVICES"]
    study.environment["PATH"] = f"{tmp_path}{os.pathsep}{study.environment['PATH']}"
    assert "on one GPU\n" in (status := study.run("mldan", "status", "--preset", "paper"))
    assert "on a CPU" not in status


@pytest.mark.parametrize(
    ("preset", "visible", "machine", "given", "side_by_side"),
    [
        ("demo", "", 2, 8, 2),
        ("demo", "", 16, 8, 8),
        ("paper", "", 2, 8, 1),
        ("paper", "0,1,2,3", 32, 16, 4),
    ],
)
def test_cores_are_shared_out(study, tmp_path, preset, visible, machine, given, side_by_side):
    (tmp_path / "joblib.py").write_text(f"def cpu_count(): return {machine}")
    study.environment["PYTHONPATH"] += f"{os.pathsep}{tmp_path}"
    study.environment["CUDA_VISIBLE_DEVICES"] = visible
    command = ("snakemake", "-n", "--verbose", f"--cores={given}", "table_7")
    console = study.run(*command, "--config", f"preset={preset}")
    job = console[console.index("\nrule train:") :].split("\n\n")[0]
    threads = re.search(r"threads: (\d+)", job)
    assert given // int(threads[1] if threads else 1) == side_by_side
    assert f"gpu={int(bool(visible))}" in job


@pytest.mark.parametrize(
    ("card", "cuda", "advice"),
    [
        ("580.65, 9.0, H100", "13.0", None),
        ("535.10, 7.0, V100", "12.6", None),
        ("535.10, 8.0, A100", "13.0", "A100 .driver 535.*whl/cu126"),
        ("580.65, 7.0, V100", "13.0", "capability 7.0.*whl/cu126"),
        ("580.65, 9.0, H100", None, "for the CPU alone.*whl/cu126"),
        ("470.10, 3.7, K80", "13.0", "No recent torch"),
    ],
)
def test_a_card_that_torch_cannot_use_is_named_before_anything_is_fetched(
    study, monkeypatch, capsys, card, cuda, advice
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(cards, "_ask", lambda fields: [f"0, {card}"])
    monkeypatch.setattr(cards, "_cuda_of_torch", lambda: cuda)
    plan = Plan(Study(preset="frozen"))
    with pytest.raises(UserError, match=advice or "mldan data add"):
        work_through(plan, [plan.run("office31", "A-W", "dann", 0)])
    assert cards.usable_device("auto") == ("cpu" if advice else "auto")
    assert ("Using the CPU" in capsys.readouterr().err) == bool(advice)


@pytest.mark.parametrize(
    ("allowed", "compiler", "expected"),
    [(True, "gcc", True), (True, None, False), (False, "gcc", False)],
)
def test_compiling_needs_a_compiler_and_can_be_switched_off(
    monkeypatch, allowed, compiler, expected
):
    on_gpu = Compute(torch.device("cuda"), bf16=True, graphs=True, compile=True)
    monkeypatch.setattr("mldan.train.loader.choose_compute", lambda *_: on_gpu)
    monkeypatch.setattr("shutil.which", lambda name: compiler)
    plan = Plan(Study(preset="paper", compile=allowed))
    assert Loader(plan.study).compute(plan.run("office31", "A-W", "dann", 0)).compile == expected


def test_fine_tuning_on_a_cpu_must_be_asked_for_before_anything_is_fetched(study):
    plan = Plan(Study(preset="paper"))
    run = plan.run("office31", "A-W", "dann", 0)
    with pytest.raises(UserError, match=r"(?s)about \d+ hours on a CPU.*device=cpu"):
        work_through(plan, [run])
    with pytest.raises(UserError, match="mldan data add office31"):
        work_through(Plan(Study(preset="paper", device="cpu")), [run])
    refuse_slow_cpu(plan.study, [plan.run("office31", "A-W", "dann", 0, {"frozen": True})])


@pytest.mark.parametrize(
    ("flags", "precision", "seconds"),
    [
        ("avx512f avx512_bf16", "auto", 330),
        ("avx512f amx_bf16", "auto", 330),
        ("avx512f avx512_bf16", "fp32", 1270),
        ("avx2 avx512f", "auto", 1270),
        (None, "auto", 1270),
    ],
)
def test_a_first_estimate_knows_whether_the_cpu_trains_in_bf16(
    study, monkeypatch, tmp_path, flags, precision, seconds
):
    monkeypatch.setattr("mldan.records.estimates.CPU_INFO", tmp_path / "cpuinfo")
    if flags:
        (tmp_path / "cpuinfo").write_text(f"flags\t: {flags}\n")
    plan = Plan(Study(preset="paper"))
    runs = [plan.run("office31", "A-W", "dann", 0, {"steps": 100, "precision": precision})]
    assert seconds_to_train(plan.study, runs, gpu=False) == pytest.approx(seconds)
    assert seconds_to_train(plan.study, runs, gpu=True) == pytest.approx(1.66)


def test_estimates_follow_finished_runs_on_the_same_kind_of_device(study):
    made_up = MadeUpStudy(study.root, "paper", seeds=(0,))
    runs, settings = runs_of(made_up.tables("table_07")), made_up.plan.study
    on_cpu = seconds_to_train(settings, runs, gpu=False)
    measured = {"seconds_per_step": 0.5, "provenance": PROVENANCE | {"device": "NVIDIA T4"}}
    made_up.train("table_07", only=lambda run: run is runs[0], changes=lambda run: measured)
    assert seconds_to_train(settings, runs, gpu=True) == sum(r.settings.steps for r in runs) / 2
    assert seconds_to_train(settings, runs, gpu=False) == on_cpu
