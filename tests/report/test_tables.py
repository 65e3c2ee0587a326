import shlex

import pytest

from mldan.cli.options import assignments
from mldan.errors import UserError
from mldan.plan.planner import runs_of
from mldan.records.results import Results
from mldan.report.analysis import protocol
from mldan.report.analysis.published import _figures
from report.made_up import DIVERGED, PROVENANCE, read_csv


def by_seed_and_task(run):
    return 70 + run.settings.critical_samples + (run.seed if run.task == "D-A" else 3 * run.seed)


def line_of(tex, start):
    return next(line for line in tex.splitlines() if line.startswith(f"{start} &"))


def test_a_cell_averages_tasks_within_each_seed_then_spreads_over_seeds(study):
    made = study().train("table_01", accuracy=by_seed_and_task)
    summary = made.build("table_01")
    cell = made.cells("table_01")["2", "avg"]
    assert [cell[k] for k in ("mean", "std", "n", "published")] == ["74.0", "2.0", "3", "71.69"]
    assert (summary.filled, summary.missing, summary.diverged) == (15, 0, 0)
    assert made.cells("table_01")["2", "avg per class"]["mean"] == "75.0"
    tex = made.text("tables/table_01.tex")
    assert line_of(tex, "5").count(r"\textbf") == tex.count(r"\textbf") == 3
    assert "Preset frozen" in tex and "not a reproduction" in tex


def test_a_seed_that_lacks_a_task_stays_out_of_the_average(study):
    made = study().train(
        "table_01", accuracy=by_seed_and_task, only=lambda run: (run.task, run.seed) != ("W-A", 2)
    )
    made.build("table_01")
    cells = made.cells("table_01")
    assert (cells["2", "avg"]["mean"], cells["2", "avg"]["n"]) == ("73.0", "2")
    assert cells["2", "D-A"]["n"] == "3"
    assert "2 of 3 seeds: not run yet" in made.text("tables/table_01.tex")


def test_a_table_shows_the_further_seeds_that_all_of_its_cells_have(study):
    usual = study().train("table_01", accuracy=by_seed_and_task)
    usual.build("table_01")
    assert "not run" not in usual.text("tables/table_01.tex")

    def but_one(run):
        return (run.task, run.seed, run.settings.critical_samples) != ("W-A", 4, 5)

    study(seeds=(3, 4)).train("table_01", accuracy=by_seed_and_task, only=but_one)
    usual.build("table_01")
    cells = usual.cells("table_01")
    assert {cell["n"] for cell in cells.values()} == {"4"}
    assert cells["2", "D-A"]["mean"] == "73.5"
    assert {run.seed for run in runs_of(usual.tables(), wanted=True)} == {0, 1, 2}
    chosen = study(seeds=(0, 1))
    chosen.build("table_01")
    assert chosen.cells("table_01")["2", "D-A"]["n"] == "2"


def test_with_no_records_every_published_cell_is_there_and_empty(study):
    made = study("paper")
    summary = made.build()
    assert summary.filled == 0 < summary.missing
    found = {
        (table.spec.published, *key): cell
        for table in made.tables()
        if table.spec.published
        for key, cell in made.cells(table.name).items()
    }
    for key, accuracy in _figures().items():
        assert (found[key]["mean"], float(found[key]["published"])) == ("", accuracy)
    assert "88.4" not in made.text("tables/table_04.tex")


def test_missing_cells_give_their_reason(study):
    study().train("table_04", code="0" * 8)
    made = study(datasets="office31")
    summary = made.build("table_04", "table_05", "table_10")
    assert "accept_code=true" in made.cells("table_04")["DANN", "A-W"]["note"]
    assert "office-home left out by datasets=" in made.cells("table_05")["DANN", "avg"]["note"]
    assert made.cells("table_10")["DA In=0", "avg"]["mean"] == ""
    assert "accept_code=true" in summary.hints[0]


def test_runs_of_earlier_code_name_their_commit(study):
    made = study(accept_code=True).train("table_07", code="0" * 8)
    assert made.build("table_07").missing == 0
    assert "earlier code, commit abc1234" in made.text("tables/table_07.tex")


def test_a_diverged_seed_is_counted_and_never_bold(study):
    def diverges(run):
        return DIVERGED if (run.method, run.seed) == ("ml-dan", 1) else {}

    made = study().train("table_07", changes=diverges)
    assert made.build("table_07").diverged == 1
    assert made.cells("table_07")["ML-DAN", "Syn-Real"]["note"] == "2 of 3 seeds, 1 diverged"
    line = line_of(made.text("tables/table_07.tex"), "ML-DAN")
    assert "1 diverged" in line and r"\textbf" not in line


def test_a_cell_says_when_it_mixes_environments(study):
    gpu = {"provenance": PROVENANCE | {"device": "NVIDIA H100", "precision": "bf16"}}
    made = study().train("table_07", changes=lambda run: gpu if run.seed else {})
    made.build("table_07")
    note = made.cells("table_07")["DAN", "Syn-Real"]["note"]
    assert "NVIDIA H100, bf16" in note and "cpu, fp32" in note


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda run: {"settings": run.settings.model_dump() | {"lr": 9}}, "differ in lr"),
        (lambda run: {"seed": 0}, "seed 0, not visda"),
    ],
)
def test_runs_that_are_not_repeats_are_refused(study, wrong, message):
    made = study().train("table_07", changes=lambda run: wrong(run) if run.seed == 1 else {})
    with pytest.raises(UserError, match=message):
        made.build("table_07")


def test_demo_tables_claim_no_benchmark_and_no_published_figure(study):
    made = study("demo").train("table_04")
    made.build("table_04")
    tex = made.text("tables/table_04.tex")
    assert "stand-in for Office-31" in tex and "Preset demo" in tex
    assert "resnet50" not in tex.lower().replace("-", "")
    cells = made.cells("table_04")
    assert ("DANN", "PenPhoto-Pen") in cells
    assert {cell["published"] for cell in cells.values()} == {""}
    title = protocol.title(made.plan, made.plan.tables["ila_da_digits"])
    assert title == "ILA-DA on the demo's stand-in for Digits"


def test_only_the_unchanged_paper_preset_is_a_reproduction(study):
    made = study("paper")
    made.build("table_07")
    assert "This is the reproduction" in made.text("tables/table_07.tex")
    assert "mean per-class accuracy" in made.text("tables/table_07.tex").lower()
    study("paper", set={"steps": 300}).build("table_07")
    assert "steps=300" in made.text("tables/table_07.tex")
    assert "not a reproduction" in made.text("tables/table_07.tex")


def test_the_noise_table_states_its_conditions_and_its_control(study):
    made = study().train("table_10", accuracy=lambda run: 80 + (run.method == "cdan"))
    made.build("table_10")
    assert made.cells("table_10")["DA In=0", "avg"]["note"] == "missing: not evaluated yet"
    made.evaluate("table_10").build("table_10")
    assert made.cells("table_10")["DA In=3.5", "avg"]["mean"] == "66.0"
    tex = made.text("tables/table_10.tex")
    assert "250 images" in tex and "each row" in tex
    assert "random noise of the same size (In = 5, Avg): Resnet50 75.0, DA 75.0, CDAN 76.0" in tex
    assert r"\textbf{61.0}" in line_of(tex, "CDAN, In = 5")


def test_figure_3_subtracts_the_source_only_run_of_the_same_seed(study):
    def classes(run):
        gain = {"dann": -2, "cdan": 1, "ml-dan": 5}.get(run.method, 0)
        return {"class_accuracy": {"mug": 10 * run.seed + 20 + gain, "pen": 50}}

    made = study().train("figure_03", changes=classes)
    made.build("figure_03")
    cell = made.cells("figure_03", "figures")["DANN", "D-A mug"]
    assert (cell["mean"], cell["std"]) == ("-2.0", "0.0")
    assert (made.report / "figures/figure_03.png").read_bytes().startswith(b"\x89PNG")


def test_the_summary_tells_variants_apart_and_its_commands_plan_the_same_runs(study, tmp_path):
    made = study(set={"steps": 40}, seeds=0).train("table_03", "table_08")
    made.build("table_07")
    rows = read_csv(tmp_path / "results/frozen/summary.csv")
    assert list(rows[0])[:5] == ["dataset", "task", "method", "seed", "accuracy"]
    assert len(rows) == len(runs_of(made.tables("table_03", "table_08")))
    assert len({(row["task"], row["variant"]) for row in rows}) == len(rows)
    plain = study().plan
    for row in rows:
        words = shlex.split(row["command"])[2:]
        options = list(zip(words[::2], words[1::2], strict=True))
        changes = assignments([value for option, value in options if option == "--set"])
        dataset, task, method, seed = (value for _, value in options[1:5])
        run = plain.run(dataset, task, method, int(seed), changes)
        assert Results(plain.study).stored(run).path == tmp_path / "results/frozen" / row["record"]
