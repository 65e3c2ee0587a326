"""Settings files are read as they were typed, or refused."""

import shutil
from pathlib import Path

import pytest

from mldan.cli.options import assignments
from mldan.errors import UserError
from mldan.plan.planner import Plan
from mldan.plan.presets import load_preset
from mldan.plan.study import load_study, template_dir
from mldan.report.analysis.claims import load_claims

TABLE = "targets: [mine]\ncaption: Mine.\ncolumns: [{dataset: visda}]\nrows:\n"
ALIASES = "a0: &a0 [x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(9)
)


@pytest.fixture(autouse=True)
def config():
    return shutil.copytree(template_dir() / "config", Path("config"))


def test_labels_stay_as_typed_in_either_suffix_and_hidden_files_are_passed_over(config):
    labels = ["010", "1:30", "1.10", "no", "2026-01-02", "0x1F", "1_000", "1e3", "0.5"]
    rows = "".join(f"- label: {label}\n  method: dann\n" for label in labels)
    (config / "tables/mine.yml").write_text(TABLE + rows)
    (config / "tables/._table_01.yaml").write_bytes(b"\0\5\x16\7")
    assert [row.label for row in Plan(load_study()).tables["mine"].rows] == labels


def test_values_mean_what_they_say(config):
    text = "train: no\nresults_dir: 2026-13-02\nset: {steps: 010, lr: 1e-3, momentum: 0.50}"
    (config / "config.yaml").write_text(text)
    study = load_study()
    settings = Plan(study).run("demo", "Pen-Font", "dann", 0).settings
    assert (study.train, study.results_dir) == (False, Path("2026-13-02"))
    assert (settings.steps, settings.lr, settings.momentum) == (10, 0.001, 0.5)


def test_a_claims_number_may_end_in_zero(config):
    (config / "claims.yaml").write_text(
        "- {id: a, text: b, tables: c, pairs: [[A, 80.50], [A, 0.10]]}"
    )
    assert load_claims()[0].pairs_among(["A", "0.10"]) == [("A", 80.5), ("A", "0.10")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("set: {steps: 2.000}", "whole number"),
        ("set: {steps: yes}", "steps='yes'"),
        ("set: {steps: true}", "give a number"),
        ("set: {lr: true}", "give a number"),
        ("seeds: [0, true]", "give a number"),
        ("seeds: [1.000]", "whole number"),
        ("preset: demo\nseeds: 1\npreset: paper", "line 3 .*'preset' is given twice"),
        ("data_dir: ~nobody-here/x", "unknown user"),
        ("data_dir: !!timestamp 2026-13-02", "not valid YAML"),
        (ALIASES, "limit of 200,000 values"),
        ("set: &loop {a: *loop}", "limit of 200,000 values"),
        ("set: " + "[" * 60 + "]" * 60, "50 levels"),
        ("#" * 1_000_001, "limit of 1 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_ambiguous_or_huge_is_refused(config, text, message):
    (config / "config.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        assert Plan(load_study()).tables


def test_a_row_that_lacks_its_dash_is_refused(config):
    rows = "- label: a\n  method: dann\n  set: {lr: 1}\n  label: b\n  method: cdan\n"
    (config / "tables/mine.yaml").write_text(TABLE + rows)
    with pytest.raises(UserError, match=r"mine.yaml, line 8 .*dash"):
        assert Plan(load_study()).tables


def test_repeated_options_merge():
    assert assignments(["set={lr: 1}", "set={steps: 2}"]) == {"set": {"lr": 1, "steps": 2}}


def test_a_preset_builds_on_another(config):
    (config / "presets/mine.yaml").write_text("extends: paper\noverrides: [{set: {steps: 7}}]")
    mine, paper = (
        load_preset(name).settings("visda", "Syn-Real", "mcc") for name in ("mine", "paper")
    )
    assert mine == paper | {"steps": 7} != paper
    (config / "presets/mine.yaml").write_text("extends: mine")
    with pytest.raises(UserError, match="extends itself"):
        load_preset("mine")
