"""A user's target: its sweep, its page and its bibliography."""

import re
import shutil

import pytest
import yaml

from mldan.errors import UserError
from mldan.plan.catalogue import built_in
from mldan.plan.settings import method_names
from mldan.plan.study import template_dir
from mldan.report.document.bibliography import entries
from mldan.report.parts import page_parts
from mldan.stages.report import write_outdated
from report.made_up import DIVERGED

RATES = [0.01, 0.03, 0.1]
TABLE = {
    "targets": ["mine"],
    "average": True,
    "set": {"backbone": "resnet18"},
    "choose": ["bnm"],
    "columns": [{"dataset": "pacs", "tasks": ["A+C+P-S", "P-A"]}],
    "rows": [
        {"label": "<b>50% & more", "method": "dann"},
        {"label": "MCC", "method": "mcc", "set": {"lr": RATES}},
    ],
}


@pytest.fixture
def mine(study, own_config):
    def made(seeds=(0,), **changes):
        (own_config / "tables/own.yaml").write_text(yaml.safe_dump(TABLE | changes))
        return study(seeds=seeds)

    return made


def accuracy(run):
    """The middle rate is best on one task, and the last on the other."""
    by_rate = {"A+C+P-S": (70, 80, 60), "P-A": (50, 52, 56)}[run.task]
    return by_rate[RATES.index(run.settings.lr)]


def scores(run):
    """BNM likes the lowest rate at the last step, and the highest before."""
    others = {
        "accuracy": accuracy(run),
        "source_validation": None,
        "information": 1,
        "class_ami": 1,
    }
    steps = {1: run.settings.lr, 2: -run.settings.lr}
    return {"history": [{"step": step, "bnm": bnm, **others} for step, bnm in steps.items()]}


def built(made):
    write_outdated(made.plan, page_parts(made.plan, ["mine"])["mine"])
    return made.cells("own")


def test_a_rule_and_the_oracle_choose_for_each_task(mine):
    made = mine().train("own", accuracy=accuracy, changes=scores)
    cells = built(made)
    means = {row: float(cell["mean"]) for (row, column), cell in cells.items() if column == "avg"}
    assert list(means.values())[1:] == [60, 66, 58, 60, 68]
    assert list(means)[3:] == ["MCC, lr=0.1", "MCC, chosen by bnm", "MCC, chosen by oracle"]
    assert "target labels" in cells["MCC, chosen by oracle", "avg"]["note"]
    tex = made.text("tables/own.tex")
    assert r"\textbf{68.0}" not in tex and r"\textbf{66.0}" in tex
    assert "bnm: lr=0.01 (2)." in tex and "oracle: lr=0.03 (1), lr=0.1 (1)." in tex
    assert (made.report / "figures/own_sweep.pdf").exists()


def test_nothing_is_chosen_until_every_value_has_run_and_never_a_diverged_one(mine):
    def changes(run):
        return DIVERGED if run.settings.lr == 0.01 else scores(run)

    made = mine().train(
        "own", accuracy=accuracy, changes=changes, only=lambda r: r.settings.lr < 0.1
    )
    assert built(made)["MCC, chosen by bnm", "avg"]["note"].startswith("missing: not run yet")
    made.train("own", accuracy=accuracy, changes=changes, only=lambda r: r.settings.lr == 0.1)
    assert float(built(made)["MCC, chosen by bnm", "avg"]["mean"]) == 66


def test_each_seed_has_its_own_choice(mine):
    made = mine(seeds=(0, 1))
    made.train("own", accuracy=lambda run: 90 if run.settings.lr == RATES[run.seed] else 50)
    assert float(built(made)["MCC, chosen by oracle", "avg"]["mean"]) == 90


def test_tasks_that_were_scored_at_other_steps_still_give_a_curve(mine):
    built(made := mine().train("own", changes=lambda run: scores(run) if run.task != "P-A" else {}))
    drawn = [key for key, cell in made.cells("own_training", "figures").items() if cell["mean"]]
    assert len(drawn) == 4 * 4


def test_the_page_is_about_its_own_runs(mine):
    made = mine().train("own")
    built(made)
    for name in ("mine.html", "mine.tex", "tables/own.tex"):
        text = made.text(name)
        assert "ResNet-18, frozen, at 224 px; 1,000 steps; several sources" in text
        assert not re.search("ResNet-50|reproduction|ML-DAN|claims hold|<b>50", text)
    assert made.text("mine.html").count("data:image/png") == 2
    assert (made.report / "mine.pdf").exists() == bool(shutil.which("pdflatex"))
    assert re.findall(r"@\w+\{(\w+)", made.text("mine.bib")) == [
        *("ganin2015unsupervised", "jin2020minimum", "li2017deeper", "he2016deep")
    ]


def test_a_claim_about_its_tables_is_judged_there(mine, own_config):
    claim = {"id": "c", "text": "It wins.", "tables": ["own"], "best": "MCC, chosen by bnm"}
    with (own_config / "claims.yaml").open("a") as claims:
        claims.write(yaml.safe_dump([claim]))
    built(made := mine().train("own"))
    assert made.text("mine.html").count('class="claim"') == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"set": {"steps": []}}, "at least one value"),
        ({"set": {"steps": [5, 5]}}, "none twice"),
        ({"set": {"steps": [5, 0]}}, "steps=0"),
        ({"set": {"steps": list(range(1, 400))}}, "limit of 1,000"),
        ({"choose": ["last"]}, "choose"),
        ({"choose": "source-validation"}, "validation_share"),
        ({"targets": ["index"]}, "cannot name a page"),
    ],
)
def test_a_bad_sweep_or_target_is_refused(mine, changes, message):
    with pytest.raises(UserError, match=message):
        assert mine(**changes).plan.tables


def test_every_published_method_and_dataset_can_be_cited():
    cited = {subject.partition(":")[0] for subjects in entries().values() for subject in subjects}
    ours = {"source-only", "consensus", "neighbours", "demo"}
    assert {*method_names(), *built_in()} - cited == ours


def test_the_citation_file_has_the_packages_version():
    version = yaml.safe_load((template_dir() / "CITATION.cff").read_text())["version"]
    assert f'version = "{version}"' in (template_dir() / "pyproject.toml").read_text()
