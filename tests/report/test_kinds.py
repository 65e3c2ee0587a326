"""Tables with labelled columns or run times, and the figures that a table's runs give."""

import pytest
import yaml

from mldan.report.analysis.aggregate import Evidence
from mldan.report.analysis.claims import Claim
from mldan.report.analysis.findings import judge
from mldan.report.figures.chart import Affinity, Missing, Scatter
from mldan.report.figures.primary import table_chart
from mldan.report.parts import derived_parts
from mldan.stages.figure import chart_of
from report.made_up import PROVENANCE

ROWS = [{"label": "DANN", "method": "dann"}, {"label": "ILA-DA (DANN)", "method": "ila-da-dann"}]


@pytest.fixture
def table(own_config):
    def write(**spec):
        spec = {"targets": ["mine"], "caption": "Mine.", "rows": ROWS, **spec}
        (own_config / "tables/mine.yaml").write_text(yaml.safe_dump(spec))

    return write


def test_a_mean_over_fewer_tasks_than_the_posters_is_missing(study, table):
    columns = [
        {"dataset": "office31", "label": "Office-31"},
        {"dataset": "digits", "label": "Digits"},
    ]
    table(published="ILA-DA/1", columns=columns)
    made = study().train("mine", accuracy=lambda run: 80, only=lambda run: run.task != "S-M")
    made.build("mine")
    cells = made.cells("mine")
    assert (cells["DANN", "Digits"]["mean"], cells["DANN", "Digits"]["published"]) == ("", "89.29")
    assert cells["DANN", "Digits"]["note"] == "missing: not run yet; no run of S-M"
    assert cells["DANN", "Office-31"]["mean"] == "80.0"
    demo = study("demo")
    demo.build("mine")
    assert demo.cells("mine")["DANN", "Office-31 stand-in"]["published"] == ""


def test_a_timed_table_has_a_column_for_each_rule_and_the_seconds(study, table):
    rules = [{"dataset": "visda", "label": rule, "selection": rule} for rule in ("last", "oracle")]
    table(timed=True, columns=rules)
    made = study().train(
        "mine", changes=lambda run: {"provenance": PROVENANCE | {"seconds": 10 + run.seed}}
    )
    made.build("mine")
    cells = made.cells("mine")
    assert cells["DANN", "seconds"]["mean"] == "11.0"
    assert "target labels" in cells["DANN", "oracle"]["note"]
    assert made.text("tables/mine.tex").count(r"\textbf") == 1


def test_an_embedding_draws_each_row_and_the_last_rows_affinities(study, table):
    table(kind="embedding", first_seed_only=True, columns=[{"dataset": "visda"}])
    made = study().train("mine")
    panels = table_chart(Evidence(made.plan), *made.tables("mine")).panels
    assert [panel.reason for panel in panels if isinstance(panel, Missing)] == [
        "missing: not evaluated yet"
    ] * 3
    made.evaluate(
        "mine", result=lambda e: {"affinity": [[1, 0, -1 if e.run.method == "dann" else 1]]}
    )
    panels = table_chart(Evidence(made.plan), *made.tables("mine")).panels
    assert list(map(type, panels)) == [Scatter, Scatter, Affinity]
    assert panels[-1].matrix == [[1, 0, 1]]
    assert made.build("mine").filled == 2 and (made.report / "figures/mine.png").exists()


def test_learning_faster_is_told_from_ending_higher(study, table):
    def history(run):
        early, last = (50, 90) if run.method == "dann" else (70, 80)
        scores = {"source_validation": None, "information": 0, "bnm": 0, "class_ami": 0}
        points = [{"step": 1, "accuracy": early, **scores}, {"step": 2, "accuracy": last, **scores}]
        return {"accuracy": last, "history": points}

    table(kind="curves", columns=[{"dataset": "visda"}])
    made = study().train("mine", changes=history)
    claims = [
        Claim(id=measure, text="", tables="mine", measure=measure, best="ILA-DA (DANN)")
        for measure in ("learning-speed", "accuracy")
    ]
    assert [f.verdict for f in judge(Evidence(made.plan), claims)] == ["supported", "contradicted"]
    made.build("mine")
    assert made.cells("mine", "figures")["DANN", "Syn-Real step 1"]["mean"] == "50.0"


def test_derived_figures_show_the_records_numbers(study):
    names = ("table_01", "table_10", "figure_03")
    made = study(datasets="office31").train(*names, accuracy=lambda run: 70).evaluate("table_10")
    charts = {
        part.name: chart_of(Evidence(made.plan), part).panels
        for part in derived_parts(made.plan.study, made.tables(*names))
    }
    measured, printed = charts["sweeps"][0].series
    assert (measured.y, printed.y[1]) == ([70] * 5, 71.69)
    assert [panel.title for panel in charts["table_10_noise"]] == ["D→A", "W→A"]
    adversarial, random = charts["table_10_noise"][0].series[:2]
    assert (adversarial.y, random.y, random.dashed) == ([70, 56, 50], [70, 66.5, 65], True)
    first_pair = charts["figure_03_margins"][0].series[0]
    assert (first_pair.label, first_pair.y) == ("back_pack / bike", [9, 18, 27, 36])
