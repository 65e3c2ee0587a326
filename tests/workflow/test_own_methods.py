"""A study's own methods through Snakemake: edits, mistakes, logs and the target's page."""

import re
import sys
from pathlib import Path

import pytest
import yaml

from report.made_up import read_csv
from workflow.studies import edit

MANUAL = (Path(__file__).parents[2] / "docs/add-a-method.md").read_text()
[MIN_ENT] = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


@pytest.fixture
def mine(shapes):
    """The manual's method, and a table that sets it beside DANN."""
    (shapes.root / "methods").mkdir()
    (shapes.root / "methods/min_ent.py").write_text(MIN_ENT)
    table("mine", "dann", "min-ent")
    return shapes


def table(name, *methods, **more):
    rows = [{"label": method, "method": method} for method in methods]
    spec = {"targets": ["mine"], "columns": [{"dataset": "shapes", "tasks": ["A-B"]}], "rows": rows}
    Path(f"config/tables/{name}.yaml").write_text(yaml.safe_dump(spec | more))


def filled():
    return {c["row"] for c in read_csv(Path("report/paper/tables/mine.csv")) if c["n"] == "1"}


def test_a_method_reaches_its_page_and_an_edit_reruns_it_alone(mine):
    table("matrices", "min-ent", kind="confusion")
    console = mine.snakemake("mine")
    assert "Read first: report/paper/mine.html" in console and ", step " not in console
    assert filled() == {"dann", "min-ent"}
    logs = b"".join(mine.files("logs/paper/train/*.log").values()).decode()
    assert re.search(r"min-ent seed 0, step 6/6: loss classification [\d.]+, entropy .* bnm ", logs)

    [accuracy] = [
        c for c in read_csv(Path("report/paper/tables/mine.csv")) if c["row"] == "min-ent"
    ]
    counts = read_csv(Path("report/paper/figures/matrices.csv"))
    right = sum(int(c["images"]) for c in counts if c["true"] == c["predicted"])
    assert sum(int(c["images"]) for c in counts) == 8
    assert 100 * right / 8 == float(accuracy["mean"])

    before = mine.runs()
    edit(mine.root / "methods/min_ent.py", "    def step", "    # A comment.\n    def step")
    dry_run = ("snakemake", "-n", "report/paper/mine.html")
    assert "2 reused" in mine.run(*dry_run)
    edit(mine.root / "methods/min_ent.py", ".mean()", ".sum()")
    mine.snakemake("mine")
    [new] = mine.runs().keys() - before.keys()
    assert Path(new).name.startswith("min-ent-")


def test_mistakes_are_placed_and_spoil_no_other_run(mine):
    for name, old, new in (
        ("typo", "clock):", "clock)"),
        ("shape", ".mean()", ""),
        ("mcc", "MinEnt", "Mine"),
    ):
        Path(f"methods/{name}.py").write_text(MIN_ENT.replace(old, new))
    table("mine", "typo", "shape", "min-ent", "mcc")
    console = mine.snakemake("mine", fails=True)
    assert "methods/typo.py, line 13: SyntaxError" in console
    assert "methods/shape.py, line 16: ValueError: the term 'entropy' has shape (32,)" in console
    assert "methods/mcc.py, line 12: 'mcc' is the name of a built-in method" in console
    assert filled() == {"min-ent", "mcc"}
    assert "methods/typo.py, line 13" in Path("report/paper/mine.html").read_text()

    command = ("mldan", "work", "mine", "--config", "results_dir=other")
    assert "methods/shape.py, line 16" in mine.run(*command, fails=True)
    assert len(mine.files("other/paper/runs/**/*.json")) == 2


def test_planning_an_own_method_loads_no_torch(mine):
    planning = (
        "import sys; from mldan.plan.planner import Plan; from mldan.plan.study import load_study\n"
        "plan = Plan(load_study({'set': {'entropy_weight': 2}}))\n"
        "run = plan.run('shapes', 'A-B', 'min-ent', 0)\n"
        "print(run.settings.entropy_weight, run.fault, len(run.name), 'torch' in sys.modules)"
    )
    assert mine.run(sys.executable, "-c", planning).split() == ["2.0", "None", "22", "False"]
