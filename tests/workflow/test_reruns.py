"""Which runs are due again after each kind of change. Records are made up: nothing trains."""

import os
import sys

import pytest

from mldan.datasets.manifest import digest_on_disk
from mldan.errors import UserError
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.study import load_study
from mldan.records.results import Results
from mldan.stages.call import Call, Request, named
from report.made_up import MadeUpStudy
from workflow.studies import Folder, copy_of_package, draw_shapes, edit

# Code digests are read once in a process, so edits of the code are looked at from a new one.
LIST_DUE = """
import sys
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.study import load_study
from mldan.records.results import Results
plan = Plan(load_study({"accept_code": sys.argv[1]}))
tables, is_pending = plan.targets["all_tables"], Results(plan.study).is_pending
methods = {run.method for run in runs_of(tables, True) if is_pending(run)}
print(*sorted(methods or {e.kind for e in evaluations_of(tables, True) if is_pending(e)}))
"""
SETTINGS = {"preset": "frozen", "seeds": [0], "datasets": ["office31"]}


@pytest.fixture
def finished(study):
    made_up = MadeUpStudy(study.root, **SETTINGS)
    tables = [table.name for table in made_up.plan.targets["all_tables"]]
    made_up.train(*tables).evaluate(*tables)
    return study.configure(**SETTINGS)


@pytest.fixture
def editable(finished, tmp_path):
    return Folder(finished.root, copy_of_package(tmp_path / "code"))


def due(target="all_tables", **changes):
    plan = Plan(load_study(changes))
    tables, is_pending = plan.targets[target], Results(plan.study).is_pending
    return tuple(list(filter(is_pending, of(tables, True))) for of in (runs_of, evaluations_of))


def due_with_edited_code(study, accept_code="false"):
    return study.run(sys.executable, "-c", LIST_DUE, accept_code).split()


def append(path, text):
    path.write_text(path.read_text() + text)


def test_records_serve_without_data_whatever_their_timestamps_or_the_layout(finished):
    for path in finished.root.glob("results/**/*.json"):
        os.utime(path, (0, 0))
    edit(finished.root / "config/tables/table_01.yaml", 'label: "1"', "label: one")
    edit(finished.root / "config/tables/table_01.yaml", "average: true", "average: false")
    assert due() == ([], [])


def test_a_setting_reruns_only_the_methods_that_have_it_and_undoing_it_is_free(finished):
    changed = SETTINGS | {"set": {"discrepancy_weight": 0.123}}
    finished.configure(**changed)
    runs, _ = due()
    assert {run.method for run in runs} == {"mcd"}
    before = finished.runs()
    MadeUpStudy(finished.root, **changed).train("table_04", only=lambda run: run.method == "mcd")
    assert due() == ([], []) and len(finished.runs()) == len(before) + len(runs)
    finished.configure(**SETTINGS)
    assert due() == ([], []) and before.items() < finished.runs().items()


def test_a_new_seed_adds_only_its_own_runs(finished):
    assert {run.seed for run in due(seeds=[0, 1])[0]} == {1}


def test_a_noise_level_reruns_only_the_noise_test(finished):
    runs, evaluations = due(noise_levels=[0, 2])
    assert runs == [] and {evaluation.kind for evaluation in evaluations} == {"noise"}


def test_other_weights_rerun_the_runs_that_start_from_them(finished):
    (finished.root / "other.safetensors").write_bytes(b"other")
    assert due(weights={"resnet18": "other.safetensors"}) == ([], [])
    runs, _ = due(weights={"resnet50": "other.safetensors"})
    assert len(runs) == len(finished.runs())


def test_changed_images_rerun_only_their_tasks(shapes):
    images = shapes.root / "images"
    draw_shapes(images / "C", seed=2)
    edit(shapes.root / "config/config.yaml", "B: images/B", "B: images/B\n      C: images/C")
    made_up = MadeUpStudy(shapes.root, **load_study().model_dump(exclude_defaults=True))
    for run in runs_of(made_up.tables("benchmark_shapes")):
        made_up.data = digest_on_disk(load_study(), run.dataset, run.domains)
        made_up.train("benchmark_shapes", only=lambda other, run=run: other is run)
    os.utime(images / "B/dark/0.png", (0, 0))
    assert due("benchmark_shapes")[0] == []
    (images / "B/dark/0.png").rename(images / "B/light/9.png")
    assert {run.task for run in due("benchmark_shapes")[0]} == {"A-B", "B-A", "B-C", "C-B"}


def test_comments_the_report_and_a_new_method_rerun_nothing(editable):
    methods = editable.package / "methods"
    append(editable.package / "train/loop.py", "\n\n# A comment.\n")
    append(editable.package / "report/latex.py", "\nEDITED = 1\n")
    for suffix in (".py", "_settings.py"):
        (methods / f"novel{suffix}").write_text((methods / f"mcc{suffix}").read_text())
    assert due_with_edited_code(editable) == []


@pytest.mark.parametrize(
    ("file", "expected"),
    [("methods/jan.py", ["jan"]), ("evaluate/noise.py", ["noise"])],
)
def test_code_reruns_only_what_uses_it(editable, file, expected):
    append(editable.package / file, "\nEDITED = 1\n")
    assert due_with_edited_code(editable) == expected


def test_the_trainers_imports_rerun_every_method_unless_the_code_is_accepted(editable):
    append(editable.package / "train/optimiser.py", "\nEDITED = 1\n")
    every = {run.method for run in runs_of(Plan(load_study()).targets["all_tables"])}
    assert due_with_edited_code(editable) == sorted(every)
    assert due_with_edited_code(editable, accept_code="true") == []


def call(target, **changes):
    return Call(Request(study=load_study(changes), targets=(target,)))


def test_a_queued_job_refuses_to_start_after_an_edit(study):
    [job] = call("table_7").training
    with pytest.raises(UserError, match="changed after this job was planned"):
        named(call("table_7", set={"lr": 0.5}).training, job)


def test_a_target_trains_only_its_own_runs(study):
    asked = call("table_9")
    trained = [run for runs in asked.training.values() for run in runs]
    assert sorted(trained, key=str) == sorted(runs_of(asked.plan.targets["table_9"]), key=str)
