import pytest
import yaml
from scipy import stats

from mldan.errors import UserError
from mldan.report.analysis import verdicts
from mldan.report.analysis.aggregate import Evidence
from mldan.report.analysis.claims import load_claims
from mldan.report.analysis.findings import judge
from report.made_up import DIVERGED


def finding(made, claim, benchmark="Office-31"):
    claims = [found for found in load_claims() if found.id == claim]
    return next(f for f in judge(Evidence(made.plan), claims) if f.benchmark.startswith(benchmark))


def leading_by(*leads):
    """Seeds differ by far more than the methods do, so only a paired test sees the lead."""
    return lambda run: 50 + 15 * run.seed + (leads[run.seed] if run.method == "ml-dan" else 0)


def test_the_interval_is_that_of_a_paired_t_test():
    ours, theirs = [71.0, 74.5, 69.2, 80.0], [70.1, 72.0, 69.9, 77.5]
    expected = stats.ttest_rel(ours, theirs).confidence_interval(0.95)
    found = verdicts.estimate([a - b for a, b in zip(ours, theirs, strict=True)])
    assert found.interval == pytest.approx(tuple(expected))


def test_rounding_error_is_no_difference():
    assert verdicts.estimate([(0.1 + 0.2) - 0.3] * 3).verdict == "within noise"


@pytest.mark.parametrize(
    ("leads", "verdict"),
    [
        ((1.0, 1.2, 0.8), "supported"),
        ((-1.0, -1.2, -0.8), "contradicted"),
        ((3.0, -1.0, 2.0), "within noise"),
        ((0, 0, 0), "within noise"),
    ],
)
def test_known_leads_get_their_verdicts(study, leads, verdict):
    made = study().train("table_07", accuracy=leading_by(*leads))
    found = finding(made, "beats-baselines", "VisDA")
    assert found.verdict == verdict
    assert [c.estimate.mean for c in found.comparisons] == pytest.approx([sum(leads) / 3] * 5)
    assert found.comparisons[-1].published == pytest.approx(75.27 - 73.7)
    assert finding(made, "beats-baselines").verdict == "not run"


def test_an_interval_that_just_includes_zero_prints_as_doing_so(study):
    made = study().train("table_07", accuracy=leading_by(1.483, 2.483, 3.483))
    assert finding(made, "beats-baselines", "VisDA").gist.startswith("+2.48 (-0.00 to +4.97)")


def test_one_seed_supports_nothing_however_large_the_lead(study):
    made = study(seeds=0).train("table_07", accuracy=leading_by(30))
    found = finding(made, "beats-baselines", "VisDA")
    assert found.verdict == "within noise"
    assert found.gist.startswith("+30.00 (one seed)")


@pytest.mark.parametrize(("lead", "verdict"), [(1, "not run"), (-1, "contradicted")])
def test_a_missing_baseline_blocks_support_but_not_a_counter_example(study, lead, verdict):
    accuracy = leading_by(lead, lead, 1.1 * lead)
    made = study().train("table_07", accuracy=accuracy, only=lambda run: run.method != "mcd")
    assert finding(made, "beats-baselines", "VisDA").verdict == verdict


def test_only_seeds_that_both_rows_have_are_paired(study):
    made = study().train(
        "table_07", accuracy=leading_by(1, 1, 9), only=lambda r: (r.method, r.seed) != ("cdan", 2)
    )
    estimate = finding(made, "beats-baselines", "VisDA").comparisons[-1].estimate
    assert (estimate.mean, estimate.n) == (1, 2)


def test_divergence_gives_no_verdict(study):
    def diverges(run):
        return DIVERGED if (run.method, run.seed) == ("ml-dan", 0) else {}

    made = study().train("table_07", accuracy=leading_by(5, 5, 5), changes=diverges)
    assert finding(made, "beats-baselines", "VisDA").verdict == "no verdict"


def test_the_demo_gives_no_verdict_and_no_published_figure(study):
    made = study("demo").train("table_04", accuracy=leading_by(5, 5))
    findings = judge(Evidence(made.plan), load_claims())
    comparisons = [c for found in findings for c in found.comparisons]
    assert {found.verdict for found in [*findings, *comparisons]} == {"no verdict"}
    assert {c.published for c in comparisons} == {None}


def test_a_sweep_is_contradicted_by_one_better_value(study):
    made = study().train("table_01", accuracy=lambda r: 70 - abs(r.settings.critical_samples - 3))
    found = finding(made, "best-l")
    assert found.verdict == "contradicted" and "against l = 3" in found.gist


def test_each_loss_term_is_judged_by_itself(study):
    def accuracy(run):
        return 70 + 4 * bool(run.settings.entropy_weight) - bool(run.settings.triplet_weight)

    made = study().train("table_08", accuracy=accuracy)
    terms = ("entropy", "triplet", "adversarial", "binary")
    found = [finding(made, f"{term}-term-helps").verdict for term in terms]
    assert found == ["supported", "contradicted", "within noise", "within noise"]


def test_losing_less_under_noise_is_an_advantage_even_from_a_lower_start(study):
    def noisy(evaluation):
        start, slope = (60, 1) if evaluation.run.method == "ml-dan" else (90, 2)
        levels = [
            {"level": x, "accuracy": start - slope * x, "random_noise_accuracy": start}
            for x in (0, 3.5, 5)
        ]
        return {"levels": levels}

    made = study(datasets="office31").train("table_10").evaluate("table_10", result=noisy)
    found = finding(made, "loses-least-under-noise")
    assert (found.verdict, found.comparisons[0].estimate.mean) == ("supported", 5)
    assert finding(made, "loses-least-under-noise", "Office-Home").verdict == "not run"


def test_classes_can_be_further_apart_without_being_separated(study):
    def distances(evaluation):
        nearest = 0.4 if evaluation.run.method == "ml-dan" else 0.2
        return {"mean_farthest_positive": 0.5, "mean_nearest_negative": nearest}

    made = study().train("table_09").evaluate("table_09", result=distances)
    assert finding(made, "separates-more").verdict == "supported"
    assert finding(made, "separates-fully").verdict == "contradicted"


@pytest.mark.parametrize(("harmed", "verdict"), [(1, "supported"), (3, "contradicted")])
def test_negative_transfer_counts_the_classes_below_source_only(study, harmed, verdict):
    def classes(run):
        below = {"source-only": 0, "ml-dan": harmed}.get(run.method, 4)
        return {"class_accuracy": {f"class {k}": 50 - (k < below) for k in range(6)}}

    made = study().train("figure_03", changes=classes)
    assert finding(made, "less-negative-transfer").verdict == "supported"
    assert finding(made, "avoids-negative-transfer").verdict == verdict


def test_every_shipped_claim_names_tables_and_rows_that_exist(study):
    assert [f.mismatch for f in judge(Evidence(study().plan), load_claims()) if f.mismatch] == []


def test_a_claim_about_some_tasks_needs_and_counts_only_those(study, own_config):
    leads = {"M-U": 1.0, "U-M": 3.0}
    made = study().train(
        "ila_da_digits",
        accuracy=lambda run: 80 + run.seed + leads[run.task] * run.method.startswith("ila"),
        only=lambda run: run.task in leads,
    )
    assert finding(made, "ila-da-improves-dann", "Digits").verdict == "not run"
    both = finding(made, "ila-da-improves-mnist-usps", "Digits")
    assert (both.verdict, both.comparisons[0].estimate.mean) == ("supported", 2.0)
    for tasks, gist in (["U-M"], "+3.00"), (["U-S"], "ila_da_digits has no column 'U-S'"):
        write_claim(own_config, tables=["ila_da_digits"], tasks=tasks, best="ILA-DA (CDAN)")
        found = finding(made, "mine", "")
        assert gist == (found.mismatch or f"{found.comparisons[0].estimate.mean:+.2f}")


def write_claim(config, **values):
    claim = {"id": "mine", "text": "Mine.", "tables": ["table_07"], **values}
    (config / "claims.yaml").write_text(yaml.safe_dump([claim]))


def test_a_claim_about_a_row_that_was_removed_says_so(study, own_config):
    write_claim(own_config, best="Gone")
    found = finding(study(), "mine", "")
    assert (found.verdict, found.gist) == ("not run", "table_07 has no row 'Gone'")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "either 'best' or 'pairs'"),
        ({"best": "DAN", "measure": "luck"}, "luck"),
        ({"best": "DAN", "measure": "separation"}, "kind distance"),
    ],
)
def test_a_malformed_claim_is_refused(study, own_config, values, message):
    write_claim(own_config, **values)
    with pytest.raises(UserError, match=message):
        finding(study(), "mine")
