import csv
from pathlib import Path

import pytest

from mldan.errors import UserError
from mldan.plan.code import PACKAGE
from mldan.plan.planner import Plan, runs_of
from mldan.plan.selectors import select
from mldan.plan.study import Study, load_study
from mldan.records.results import Results
from mldan.stages.call import Call


def plan(**config):
    return Plan(load_study({"preset": "paper", **config}))


def test_the_tables_have_the_papers_rows_and_columns():
    with (PACKAGE / "report/analysis/published.csv").open() as file:
        published = [
            (f"{r['paper']}/{r['table']}", r["row"], r["column"]) for r in csv.DictReader(file)
        ]
    planned = [
        (table.spec.published, cell.row.label, cell.column.label)
        for table in plan().tables.values()
        for cell in table.cells
        if table.spec.published and table.spec.kind != "distance"
    ]
    assert sorted(planned) == sorted(published)


def test_equal_runs_are_shared_between_tables():
    whole = plan()
    assert len(runs_of(whole.targets["all_tables"])) == 720
    [one] = select(whole, ["table_01/2/D-A/0", "table_02/0.08/D-A/0", "table_04/ML-DAN/D-A/0"])
    assert [e.kind for e in whole.evaluations_by_run[one]] == ["distance", "noise"]


def test_datasets_limits_the_runs_and_marks_the_other_columns():
    limited = plan(datasets="office31", seeds="0")
    assert {run.dataset for run in runs_of(limited.tables.values(), wanted=True)} == {"office31"}
    left_out = [column.left_out for column in limited.tables["table_10"].columns]
    assert left_out == [(), (), *[("office-home",)] * 3]


def test_a_rows_settings_beat_the_studys_which_beat_the_presets():
    changed = plan(set={"steps": 7, "triplet_weight": 1})
    [run] = select(changed, ["table_02/0.5/D-A/0"])
    assert (run.settings.steps, run.settings.triplet_weight) == (7, 0.5)
    assert changed.run("visda", "Syn-Real", "dann", 0).settings.steps == 7


def test_selectors_keep_their_order_and_take_a_seed_at_a_time():
    runs = select(plan(), ["table_04/cdan/D-A/1", "table_04/DANN/?-A"])
    assert [(run.method, run.seed) for run in runs] == [
        ("cdan", 1),
        *(("dann", seed) for seed in (0, 0, 1, 1, 2, 2)),
    ]
    with pytest.raises(UserError, match="matches no run"):
        select(plan(), ["table_4"])


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"presett": "demo"}, "unknown setting 'presett'. Did you mean 'preset'"),
        ({"preset": "papr"}, "unknown preset 'papr'"),
        ({"datasets": "office13"}, "Did you mean 'office31'"),
        ({"seeds": "0,0"}, "none twice"),
        ({"set": {"step": 1}}, "Did you mean 'steps'"),
        ({"set": {"steps": 0}}, "steps=0"),
        ({"set": {"lr": "nan"}}, "finite"),
        ({"set": {"crop": 300}}, "larger than resize"),
        ({"set": {"critical_samples": 11}}, "do not fit"),
        ({"set": {"backbone": "resnet101"}}, "no pinned weights"),
        ({"weights": {"resnet50": "nowhere"}}, "does not exist"),
        ({"noise": {"scaling": "columns"}}, "scaling"),
    ],
)
def test_bad_settings_are_refused_while_planning(config, message):
    with pytest.raises(UserError, match=message):
        assert plan(**config).tables


@pytest.mark.parametrize("preset", ["frozen", "paper"])
def test_the_committed_records_open_and_fill_office31(preset):
    results_dir = Path(__file__).parents[2] / "results"
    committed = plan(preset=preset, results_dir=results_dir)
    results = Results(committed.study)
    for run in select(committed, ["table_04/ML-DAN/*/0"]):
        assert results.record(run).settings.items() <= run.settings.model_dump(mode="json").items()
        assert all(map(results.evaluation, committed.evaluations_by_run.get(run, [])))


def test_short_is_paper_with_fewer_steps_and_shots_decay_follows_them():
    paper, short = (
        plan(preset=name).run("office31", "A-W", "ml-dan", 0) for name in ("paper", "short")
    )
    assert dict(short.settings) == dict(paper.settings) | {"steps": 1500}
    decays = [
        plan(preset=name).run("office31", "A-W", "shot", 0).settings.lr_decay
        for name in ("paper", "short", "frozen")
    ]
    assert decays == [0.004, 10 / 750, 0]


def test_many_seeds_of_a_long_run_share_three_jobs():
    def jobs(seeds):
        plan = Plan(Study(preset="paper", seeds=seeds))
        return list(Call.typed(plan, ["table_1"], []).training.values())

    assert [len(runs) for runs in jobs((0, 3, 6))] == [1] * 30
    many = jobs(tuple(range(12)))
    assert [len(runs) for runs in many] == [4] * 30
    assert all(len({(run.task, run.settings) for run in runs}) == 1 for runs in many)
