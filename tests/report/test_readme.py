"""The README's figures are those of the committed records, as is each committed table."""

import re

import pytest

from mldan.plan.planner import Plan
from mldan.plan.study import Study, template_dir
from mldan.report.analysis.aggregate import Evidence
from mldan.report.tables.sheet import cells_csv
from mldan.stages.table import sheet_of
from report.made_up import read_csv

ROOT = template_dir()
README = (ROOT / "README.md").read_text()


def cells(preset, table):
    rows = read_csv(ROOT / "report" / preset / "tables" / f"{table}.csv")
    return {(row["row"], row["column"]): row for row in rows}


def shown(cell, digits=1):
    spread = f" ± {float(cell['std']):.1f}" if cell["std"] else ""
    return f"{float(cell['mean']):.{digits}f}{spread}" if cell["mean"] else ""


@pytest.mark.parametrize(
    "preset", [folder.name for folder in sorted(ROOT.glob("report/*")) if folder.name != "demo"]
)
def test_the_committed_tables_are_what_the_records_give(preset):
    plan = Plan(Study(preset=preset, results_dir=ROOT / "results"))
    evidence, files = Evidence(plan), sorted((ROOT / "report" / preset).glob("tables/*.csv"))
    assert len(files) >= 10
    for file in files:
        assert file.read_text() == cells_csv(sheet_of(evidence, plan.tables[file.stem]).entries)


def test_the_table_of_results():
    frozen, paper = cells("frozen", "table_04"), cells("paper", "table_04")
    rows = re.findall(r"^\| ([\w-]+) \| ([\d.]+) \| (.*?) \| (.*?) ?\|$", README, re.MULTILINE)
    assert len(rows) == 9
    for label, published, *measured in rows:
        cell = label.replace("Source-only", "Resnet50"), "avg"
        assert float(published) == float(frozen[cell]["published"])
        assert measured == [shown(frozen[cell]), shown(paper[cell], 2)]


def test_the_figures_of_adapt_are_the_manuals():
    office, pacs = re.findall(r"\*\*([\d.]+)\*\*", (ROOT / "docs/adapt.md").read_text())
    assert f"reaches {office} on Office-31 and {pacs} on PACS" in README


def test_the_figures_in_the_text():
    extended, digits = cells("frozen", "extended"), cells("frozen", "ila_da_digits")
    headline = cells("paper", "table_04")["ML-DAN", "avg"]
    atdoc, aad = (shown(extended[row, "last"]).split()[0] for row in ("ATDOC", "AaD"))
    there, back = (shown(digits["ILA-DA (CDAN)", task]).split()[0] for task in ("M-U", "U-M"))
    assert (
        f"falls {float(headline['published']) - float(headline['mean']):.1f} points short" in README
    )
    assert f"ATDOC or AaD ({atdoc} on Office-31)" in README and atdoc == aad
    assert f"reaches {there} from MNIST to USPS and {back} back" in README
