"""The page and the PDF of a whole study, with awkward names wherever a user can put one."""

import os
import shutil
import subprocess
from urllib.parse import unquote, urlparse

import pytest
from playwright.sync_api import sync_playwright

from mldan.csv_files import csv_text
from mldan.report import latex
from report.made_up import CLASSES, DIVERGED, MadeUpStudy, read_csv

AWKWARD = 'R&D_1 <b>"50%" café'
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def awkward_study(root):
    domains = {"Café_1": "absent", "Field": "absent"}
    made = MadeUpStudy(
        root, seeds="0,1", benchmarks={"my_own": {"domains": domains, "title": AWKWARD}}
    )
    made.classes = [AWKWARD, "</script>$x^$ 猫", *CLASSES]
    return made


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    made = awkward_study(tmp_path_factory.mktemp("whole"))
    made.train(
        only=lambda run: (run.method, run.task) != ("jan", "Ar-Pr"),
        changes=lambda run: DIVERGED if (run.method, run.task) == ("mcd", "A-D") else {},
    )
    made.evaluate().build(page=True)
    return made


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def page(whole, browser, tmp_path_factory):
    """Opened away from its folder, so that it has only itself."""
    alone = shutil.copy(whole.report / "index.html", tmp_path_factory.mktemp("alone"))
    page = browser.new_page(viewport={"width": 360, "height": 740})
    page.problems = []
    page.on("console", lambda message: page.problems.append(message.text))
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on("request", lambda r: r.is_navigation_request() or page.problems.append(r.url))
    page.goto(f"file://{alone}")
    return page


def test_the_page_needs_nothing_else_and_logs_no_error(page):
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 5 and all(widths)
    assert page.problems == []


def test_every_link_leads_somewhere(page, whole):
    links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(links) > 50
    for link in map(urlparse, links):
        assert (whole.report / unquote(link.path)).is_file() or unquote(link.fragment) in ids


def test_a_phone_scrolls_only_downwards(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_cell_leads_to_its_runs_and_their_commands(page):
    page.locator("#part-table_01 tbody tr").nth(2).locator("button").nth(-2).click()
    dialog = page.locator("dialog")
    assert dialog.locator("h3").inner_text() == "Table 1 · 3 · Avg"
    assert dialog.locator("details").count() == 4
    run = dialog.locator("details").last
    run.locator("summary").click()
    assert run.locator("pre").inner_text() == (
        "mldan train --preset frozen --dataset office31 --task W-A --method ml-dan --seed 1 "
        "--set critical_samples=3"
    )
    assert "abc1234" in run.inner_text() and "triplet_weight" in run.inner_text()
    assert dialog.evaluate("dialog => dialog.scrollWidth <= dialog.clientWidth")
    dialog.get_by_text("Close").click()
    assert not dialog.is_visible() and page.problems == []


def test_names_are_text_on_the_page(page):
    assert AWKWARD in page.locator("#part-benchmark_my_own").inner_text()
    assert "</script>$x^$ 猫" in page.locator("#part-table_09").inner_text()
    assert "Café_1→Field" in page.locator("#part-benchmark_my_own thead").inner_text()


def test_claims_csv_has_each_comparison_with_its_interval(whole):
    rows = read_csv(whole.report / "claims.csv")
    beats = {(r["benchmark"], r["against"]): r for r in rows if r["claim"] == "beats-baselines"}
    assert beats["Office-31", "MCD"]["outcome"] == "no verdict"
    assert beats["Office-Home", "JAN"]["outcome"] == "not run"
    row = beats["Office-31", "Resnet50"]
    assert float(row["low"]) < float(row["difference"]) < float(row["high"])
    assert (row["n"], row["protocol"]) == ("2", "another protocol")


@needs_latex
def test_the_pdf_has_names_as_text_and_nothing_runs_off_a_page(whole):
    command = ["pdftotext", whole.report / "report.pdf", "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert AWKWARD in text and "</script>$x^$" in text and "[U+732B]" in text
    assert "Overfull" not in (whole.plan.study.cache_dir / "report/frozen/pdflatex.log").read_text()


@needs_latex
def test_the_tables_compile_unchanged_in_a_plain_two_column_paper(whole, tmp_path):
    tables = sorted((whole.report / "tables").glob("*.tex"))
    inputs = "".join(rf"\input{{tables/{table.name}}}\clearpage" for table in tables)
    every_symbol = latex.escape("".join(map(chr, range(32, 0x250))))
    source = rf"""\documentclass[twocolumn]{{article}}\usepackage{{booktabs,graphicx}}
        \begin{{document}}{inputs}\sbox0{{{every_symbol}}}\end{{document}}"""
    assert latex.compile_pdf(source, whole.report, tmp_path / "log").startswith(b"%PDF")
    assert r"Overfull \hbox" not in (tmp_path / "log").read_text()


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_copy_of_the_records_gives_the_same_bytes(whole, tmp_path):
    shutil.copytree(whole.plan.study.results_dir, tmp_path / "results")
    copy = awkward_study(tmp_path)
    copy.build(page=True)
    ours, theirs = contents(copy.report), contents(whole.report)
    assert [name for name in ours | theirs if ours.get(name) != theirs.get(name)] == []


def test_a_second_build_draws_compiles_and_writes_nothing(whole, monkeypatch):
    monkeypatch.delattr("mldan.report.figures.drawing.draw")
    monkeypatch.delattr("mldan.report.latex.subprocess")
    for path in whole.report.rglob("*"):
        os.utime(path, (0, 0))
    whole.build(page=True)
    assert {path.stat().st_mtime for path in whole.report.rglob("*")} == {0}


def test_damage_and_the_leftovers_of_a_killed_build_are_put_right(study):
    made = study().train("figure_03")
    made.build("figure_03")
    before = contents(made.report)
    (made.report / "figures/figure_03.png").write_bytes(b"cut off")
    (made.report / "figures/.partial-0123abcd-figure_03.pdf").write_bytes(b"cut off")
    made.build("figure_03")
    assert contents(made.report) == before


def test_without_latex_or_records_there_is_a_page_a_hint_and_no_stale_file(study, monkeypatch):
    made = study()
    (made.report / "figures").mkdir(parents=True)
    stale = [made.report / "report.pdf", made.report / "figures/sweeps.png"]
    for path in stale:
        path.write_bytes(b"of other records")
    monkeypatch.setenv("PATH", "")
    hints = made.build("table_01", page=True).hints
    assert any("pdflatex is not installed" in hint for hint in hints)
    assert not any(path.exists() for path in stale)
    assert "Table 10" in made.text("index.html") and "report.pdf" not in made.text("index.html")


@needs_latex
def test_a_latex_failure_names_its_cause(tmp_path):
    with pytest.raises(latex.LatexError, match=r"absent\.sty"):
        source = r"\documentclass{article}\usepackage{absent}\begin{document}x\end{document}"
        latex.compile_pdf(source, tmp_path, tmp_path / "log")


def test_a_spreadsheet_reads_names_as_text_and_numbers_as_numbers():
    text = csv_text(
        ["name", "gain"], [{"name": "=1+1", "gain": -2.0}, {"name": 'a,"b"', "gain": 0}]
    )
    assert text == 'name,gain\n\'=1+1,-2.0\n"a,""b""",0\n'
