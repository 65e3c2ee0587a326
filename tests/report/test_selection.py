from typing import get_args

import pytest

from mldan.plan.study import Selection
from mldan.report.analysis.selection import RULES

FIELDS = ("step", "accuracy", "source_validation", "information", "bnm", "class_ami")
HISTORY = [
    dict(zip(FIELDS, point, strict=True))
    for point in [
        (1, 61, 100, 9, 1, 1),
        (2, 62, 100, 1, 1, 1),
        (3, 63, 90, 1, 9, 1),
        (4, 64, 90, 1, 1, 9),
        (5, 99, 90, 1, 1, 1),
        (6, 66, 90, 1, 1, 1),
    ]
]
CHOSEN = {
    "last": 66,
    "target-batch-norm": 66.5,
    "source-validation": 62,
    "information": 61,
    "bnm": 63,
    "class-ami": 64,
    "oracle": 99,
}


def test_every_rule_that_can_be_asked_for_exists():
    assert set(RULES) == set(get_args(Selection))


@pytest.mark.parametrize("rule", CHOSEN)
def test_a_rule_reports_the_step_that_its_score_prefers(study, rule):
    made = study(selection=rule)
    made.train("table_07", accuracy=lambda run: 66, changes=lambda run: {"history": HISTORY})
    made.build("table_07")
    cell = made.cells("table_07")["DAN", "Syn-Real"]
    assert float(cell["mean"]) == CHOSEN[rule]
    assert ("target labels" in cell["note"]) == (rule == "oracle")
    assert (r"\textbf" in made.text("tables/table_07.tex")) == (rule != "oracle")


def test_source_validation_without_held_out_images_is_missing(study):
    made = study(selection="source-validation").train("table_07")
    assert made.build("table_07").filled == 0
    assert "validation_share" in made.cells("table_07")["DAN", "Syn-Real"]["note"]


def test_a_rule_leaves_figures_of_the_last_step_alone(study):
    assert study(selection="source-validation").train("figure_03").build("figure_03").missing == 0
