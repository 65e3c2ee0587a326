"""Whole runs through the commands, on a tiny benchmark of image folders."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from typer.testing import CliRunner

from mldan.cli.app import app
from mldan.golden import toy
from mldan.plan.code import PACKAGE
from mldan.plan.planner import Plan
from mldan.plan.selectors import select
from mldan.plan.study import load_study, template_dir
from mldan.report.analysis import summary

SMALL = {"backbone": "lenet", "resize": 28, "crop": 28, "steps": 6, "hidden": 8, "head_width": 8}


def write_domain(folder, seed, relabel=lambda labels: labels):
    images, labels = toy.domain(18, seed)
    for index, (image, label) in enumerate(zip(images, relabel(labels), strict=True)):
        Path(folder, str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"{folder}/{label}/{index}.png")


@pytest.fixture(autouse=True)
def study():
    shutil.copytree(template_dir() / "config", "config")
    write_domain("a", 1)
    write_domain("b", 2)
    write_domain("shuffled", 2, np.random.default_rng(0).permutation)
    benchmarks = {
        "toy": {"domains": {"A": "a", "B": "b"}, "methods": ["source-only", "dann"]},
        "shuffled": {"domains": {"A": "a", "B": "shuffled"}},
    }
    config = {"preset": "paper", "device": "cpu", "set": SMALL, "benchmarks": benchmarks}
    Path("config/config.yaml").write_text(yaml.safe_dump(config))


def mldan(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


def records():
    return sorted(path.name for path in Path("results/paper/runs").rglob("*.json"))


def test_train_prints_its_record_and_reuses_it():
    command = "train --dataset toy --task A-B --method dann --set steps=3 --json"
    first = json.loads(mldan(command).stdout)
    assert first["settings"]["steps"] == first["history"][-1]["step"] == 3
    assert first["accuracy"] == pytest.approx(
        np.mean(list(first["class_accuracy"].values())), abs=0.01
    )
    assert json.loads(mldan(command).stdout) == first


def test_a_diverged_run_has_no_accuracy_and_does_not_stop_the_next():
    result = mldan(
        "train --dataset toy --task A-B --method dann --set lr=1e30 --set history=1 --json"
    )
    record = json.loads(result.stdout)
    assert (result.exit_code, record["accuracy"]) == (1, None)
    assert record["divergence"] == {"step": 2, "term": "classification"}

    explosive = json.dumps(SMALL | {"domain_weight": 1e38}, separators=(",", ":"))
    mldan(f"work benchmark_toy/dann/A-B/0 benchmark_toy/source-only/A-B/0 --config set={explosive}")
    found = [json.loads(path.read_text()) for path in Path("results/paper/runs").rglob("*.json")]
    assert sorted((r["method"], r["accuracy"] is None) for r in found) == [
        ("dann", True),
        ("dann", True),
        ("source-only", False),
    ]


def test_work_keeps_to_its_time_and_its_records_count_once_copied():
    command = "work benchmark_toy/dann/*/0 --config results_dir=rented"
    assert "0 of 2 runs" in mldan(f"{command} --minutes 0").stdout
    assert "2 of 2 runs" in mldan(command).stdout
    shutil.copytree("rented", "results")
    brought_back = records()
    assert "finished already" in mldan("train --dataset toy --task B-A --method dann").stderr
    assert len(brought_back) == 2 and records() == brought_back


def test_the_page_on_adding_a_method_works():
    page = (template_dir() / "docs" / "add-a-method.md").read_text()
    shutil.copytree(PACKAGE, "steps/mldan")
    for path, source in re.findall(r"`(steps/\S+\.py)`.*?```python\n(.*?)```", page, re.DOTALL):
        Path(path).write_text(source)
    with Path("config/tables/table_04.yaml").open("a") as table:
        table.write(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])

    command = "work table_04/MinEnt/Pen-Font/0 --preset demo"
    settings = "--config set={backbone: lenet, frozen: false, resize: 28, crop: 28, steps: 4}"
    arguments = [*command.split(), *settings.split(" ", 1)]
    script = "import sys; sys.path.insert(0, 'steps'); from mldan.cli.app import main; main()"
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)
    [record] = Path("results/demo/runs").rglob("min-ent-*.json")
    assert set(json.loads(record.read_text())["losses"]) == {"classification", "entropy"}


def test_nested_settings_merge_and_a_recorded_command_repeats_its_run():
    other = {"other": {"domains": {"A": "b", "B": "a"}, "methods": ["dann"]}}
    plan = Plan(load_study({"set": {"steps": 3}, "benchmarks": other}))
    [run] = select(plan, ["benchmark_other/dann/A-B/0"])
    assert (run.settings.backbone, run.settings.steps) == ("lenet", 3)
    assert plan.study.benchmarks.keys() == {"toy", "shuffled", "other"}
    result = CliRunner().invoke(app, [*shlex.split(summary.command(plan, run))[1:], "--json"])
    assert json.loads(result.stdout)["digests"]["settings"] == run.settings_digest
