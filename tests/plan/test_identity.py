"""Which of the committed records still count after an edit of the code."""

import json
import shutil
import sys
from collections import Counter

import pytest

from mldan.golden import verify
from mldan.plan import code
from mldan.plan.ledger import ledger
from mldan.plan.settings import method_module, method_names
from mldan.plan.study import template_dir
from workflow.studies import Folder, copy_of_package, edit

COUNTING = """
import json, sys
from mldan.plan.planner import Plan, runs_of
from mldan.plan.study import Study
from mldan.records.results import Results
found = []
for preset in ("frozen", "paper"):
    plan = Plan(Study(preset=preset, results_dir=sys.argv[1], accept_code=sys.argv[2]))
    record = Results(plan.study).record
    for run in filter(record, runs_of(plan.tables.values())):
        found.append([run.method, run.mode, record(run).provenance.on_gpu])
print(json.dumps(found))
"""


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(template_dir() / "config", tmp_path / "config")
    return Folder(tmp_path, copy_of_package(tmp_path / "code"))


def counting(copy, accept_code="false"):
    output = copy.run(sys.executable, "-c", COUNTING, template_dir() / "results", accept_code)
    return Counter(map(tuple, json.loads(output)))


@pytest.fixture
def committed(copy):
    """Every record that a table asks for counts, before the edit."""
    records = counting(copy, accept_code="true")
    assert records.total() >= 739
    assert counting(copy) == records, "The code was edited. Run: mldan verify"
    return records


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("train/loop.py", "is not finite", "has blown up"),
        ("train/loop.py", "until: int", "until: int | bool"),
        (
            "plan/settings.py",
            "    frozen: bool = False\n",
            "    frozen: bool = False\n    idle: int = 3\n",
        ),
    ],
    ids=["message", "annotation", "unused setting"],
)
def test_an_edit_that_decides_no_number_keeps_every_record(copy, committed, file, old, new):
    edit(copy.package / file, old, new)
    assert counting(copy) == committed


def test_the_source_as_the_target_keeps_source_only_at_most(copy, committed):
    swapped = "return replace(problem, target=problem.source),"
    edit(copy.package / "train/loader.py", "return problem,", swapped)
    assert counting(copy).total() == 0
    assert "The numbers changed" in copy.run("mldan", "verify", fails=True)
    assert {method for method, _, _ in counting(copy)} <= {"source-only"}


def test_dropping_the_pretrained_weights_keeps_the_runs_that_do_not_fine_tune(copy, committed):
    edit(copy.package / "train/loader.py", "if pretrained and run.pretrained", "if False")
    assert counting(copy).total() == 0
    assert "ml-dan (fine-tuned)" in copy.run("mldan", "verify", fails=True)
    kept = counting(copy)
    assert kept == Counter({key: n for key, n in committed.items() if key[1] != "fine-tuned"})


def test_allowing_tf32_keeps_the_records_made_on_a_cpu(copy, committed):
    edit(copy.package / "train/gpu.py", "allow_tf32 = False", "allow_tf32 = True")
    assert "only on a GPU" in copy.run("mldan", "verify", fails=True)
    kept = counting(copy)
    assert kept == Counter({key: n for key, n in committed.items() if not key[2]}) != committed


def test_a_setting_at_the_value_that_it_had_before_it_existed_orphans_nothing(copy, committed):
    with (copy.package / "methods/jan_settings.py").open("a") as settings:
        settings.write("    boost: float = 1.0\n")
    edit(copy.package / "methods/jan.py", "* discrepancy", "* discrepancy * self.settings.boost")
    assert "jan" not in {method for method, _, _ in counting(copy)}
    assert "count again: jan." in copy.run("mldan", "verify")
    assert counting(copy) == committed
    edit(copy.package / "methods/jan_settings.py", "boost: float = 1.0", "boost: float = 2.0")
    assert "jan" not in {method for method, _, _ in counting(copy)}


def test_the_ledger_knows_this_code():
    for subject, digest in verify._digests().items():
        assert digest in ledger().equal[subject], "The code was edited. Run: mldan verify"


def test_the_golden_runs_repeat_their_reference():
    reference = verify.read_reference()
    cases = list(verify.cases({name: each.settings for name, each in reference.items()}))
    found = verify._run(cases)
    assert [name for name in found if not verify.agree(found[name], reference[name].numbers)] == []


def test_all_code_that_computes_is_in_a_digest():
    roots = ("mldan.stages.train", "mldan.stages.evaluate", code.LOADER)
    reached = code._reached((*roots, *map(method_module, method_names())))
    modules = {
        f"mldan.{folder}.{file.stem}"
        for folder in ("train", "models", "methods", "evaluate")
        for file in (code.PACKAGE / folder).glob("[!_]*.py")
        if not file.stem.endswith("_settings")
    }
    apart = {"mldan.train.resume", "mldan.models.tensor_files", "mldan.models.check", code.GPU_ONLY}
    apart.add("mldan.train.lookup")
    assert modules - reached.keys() == apart
