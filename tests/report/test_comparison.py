"""Tables that share their rows, the causes that they note, and the figures that rank them."""

import pytest
import yaml
from pytest import approx

from mldan.errors import UserError
from mldan.report.analysis.aggregate import Evidence
from mldan.report.figures.comparison import ranking, regret
from mldan.report.figures.drawing import draw
from report.made_up import PROVENANCE

ROWS = [{"label": name, "method": name} for name in ("source-only", "jan", "mcc")]
COLUMNS = [
    {"dataset": "office31", "label": "whole", "tasks": ["A-W"]},
    {"dataset": "office31", "label": "half", "tasks": ["A-W"], "set": {"target_classes": "half"}},
]


@pytest.fixture
def table(own_config):
    def write(name="mine", **spec):
        spec = {"targets": [name], "rows": ROWS, "columns": COLUMNS, **spec}
        (own_config / f"tables/{name}.yaml").write_text(yaml.safe_dump(spec))

    return write


def accuracy(run):
    gains = {"all": (0, 1, 5 + run.seed), "half": (0, -4, 2)}[run.settings.target_classes]
    return 70 + run.seed + gains[("source-only", "jan", "mcc").index(run.method)]


def test_a_cause_is_noted_only_where_the_row_is_below_the_first(study, table):
    table("theirs")
    table(rows="theirs", below_first={"jan": "it matches shares", "removed": "unseen"})
    made = study().train("mine", accuracy=accuracy)
    made.build("mine")
    notes = {key: cell["note"] for key, cell in made.cells("mine").items() if cell["note"]}
    assert notes == {("jan", "half"): "below source-only: it matches shares"}


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"rows": "extendd"}, "extended"),
        ({"rows": "mine"}, "rows: "),
        ({"average": True}, "no average"),
    ],
)
def test_parts_that_do_not_fit_are_refused(study, table, spec, cause):
    table(**spec)
    with pytest.raises(UserError, match=cause):
        study().tables()


def test_the_ranking_by_hand(study, table):
    table()
    made = study().train(
        "mine",
        accuracy=accuracy,
        changes=lambda run: {"provenance": PROVENANCE | {"seconds": len(run.method) + run.seed}},
    )
    by_rank, by_time = ranking(Evidence(made.plan), *made.tables("mine")).panels
    assert by_rank.categories == ["mcc", "source-only", "jan"]
    whole, half = by_rank.series
    assert (whole.y, half.y) == ([6, 0, 1], [2, 0, -4])
    # Gains of 5, 6 and 7, and Student's t for two degrees of freedom.
    assert whole.spread == approx([4.303 / 3**0.5, 0, 0], abs=1e-3)
    [points] = by_time.series
    assert (points.names, points.x, points.y) == (by_rank.categories, [3, 11, 3], [4, 0, -1.5])
    assert draw([by_rank, by_time], 1, "")[0].startswith(b"\x89PNG")


def test_a_ranking_without_records_says_so(study, table):
    table()
    made = study()
    for chart in (ranking, regret):
        assert chart(Evidence(made.plan), *made.tables("mine")).is_empty


def test_the_loss_to_the_oracle_by_hand(study, table):
    def history(run):
        peak = 12 if run.method == "jan" else 0
        scores = {"source_validation": None, "class_ami": 0}
        steps = [
            {"step": 1, "accuracy": 60 + peak, "information": 2, "bnm": 0, **scores},
            {"step": 2, "accuracy": 63, "information": 1, "bnm": 1, **scores},
        ]
        return {"history": steps}

    table(columns=COLUMNS[:1])
    made = study().train("mine", accuracy=lambda run: 63, changes=history)
    entries = regret(Evidence(made.plan), *made.tables("mine")).entries
    lost = {entry.key[0]: entry.measured.mean for entry in entries}
    assert [lost[rule] for rule in ("last", "bnm", "information")] == approx([3, 3, 2])
    assert lost["source-validation"] is None
