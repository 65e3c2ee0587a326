"""Which runs are due again after each kind of change. Records are made up: nothing trains."""

import os
import sys

import pytest
from mldan.jobs.schedule import Schedule

from mldan.datasets.manifest import digest_on_disk
from mldan.errors import UserError
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.study import load_study
from mldan.records.results import Results
from mldan.stages.dataset import ensure
from report.made_up import MadeUpStudy
from workflow.studies import Folder, copy_of_package, edit

# Code digests are read once in a process, so edits of the code are looked at from a new one.
LIST_DUE = """
import sys
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.study import load_study
from mldan.records.results import Results
plan = Plan(load_study({"accept_code": sys.argv[1]}))
tables, is_pending = plan.targets["all_tables"], Results(plan.study).is_pending
methods = {run.method for run in runs_of(tables) if is_pending(run)}
print(*sorted(methods or {e.kind for e in evaluations_of(tables) if is_pending(e)}))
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
    return tuple(list(filter(is_pending, of(tables))) for of in (runs_of, evaluations_of))


def due_with_edited_code(study, accept_code="false"):
    return study.run(sys.executable, "-c", LIST_DUE, accept_code).split()


def append(path, text):
    path.write_text(path.read_text() + text)


def test_records_serve_without_data_whatever_their_timestamps_or_the_layout(finished):
    for path in finished.root.glob("results/**/*.json"):
        os.utime(path, (0, 0))
    edit(finished.root / "config/tables/table_01.yaml", 'label: "1"', "label: one")
    edit(finished.root / "config/tables/table_01.yaml", "average: true", "average: false")
    assert Schedule(Plan(load_study())).pending("all_tables") == []


def test_a_setting_reruns_only_the_methods_that_have_it_and_undoing_it_is_free(finished):
    runs, _ = due(set={"discrepancy_weight": 0.123})
    assert runs and {run.method for run in runs} == {"mcd"}
    assert due() == ([], [])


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
    def record_all():
        for run in due("benchmark_shapes")[0]:
            data = digest_on_disk(load_study(), run.dataset, run.domains)
            path = Results(load_study()).new_run_path(run, data)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    images = shapes.root / "images"
    edit(shapes.root / "config/config.yaml", "B: images/B", "B: images/B\n      C: images/A")
    ensure(load_study(), "shapes", ["A", "B", "C"])
    record_all()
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


def test_a_queued_job_refuses_to_start_after_an_edit(study):
    [job] = Schedule(Plan(load_study())).pending("table_7")
    with pytest.raises(UserError, match="changed after this job was planned"):
        Schedule(Plan(load_study({"set": {"lr": 0.5}}))).job(job.stage, job.name)


def test_a_target_waits_only_for_its_own_runs(study):
    schedule = Schedule(Plan(load_study({"datasets": ["visda"]})))
    jobs = schedule.pending("table_9")
    assert {n for job in jobs for n in schedule.needs(job) if n.stage == "train"} <= set(jobs)
