"""docs/tutorial.md as it is written, on small drawn data. CI runs it from the wheel."""

import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from report.made_up import read_csv
from workflow.studies import Folder, draw_shapes

TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()
# An environment that borrows its libraries lacks their scripts.
SHELL = f'set -e; snakemake() {{ "{sys.executable}" -m snakemake "$@"; }}\n'


@pytest.mark.slow
def test_the_tutorial_ends_in_its_table(tmp_path):
    _install, start, *others = re.findall(r"```sh\n(.*?)```", TUTORIAL, re.DOTALL)
    assert re.search(r"mldan \d+\.\d+", Folder(tmp_path).run("bash", "-c", SHELL + start))
    study = Folder(tmp_path / "paper")
    for seed, domain in enumerate("ACPS"):
        draw_shapes(study.root / domain, seed)
    drawn = {"pacs": {"domains": {domain: domain for domain in "ACPS"}}}
    small = {"benchmarks": drawn, "seeds": [0], "set": {"steps": 20}}
    with (study.root / "config/config.yaml").open("a") as config:
        config.write(yaml.safe_dump(small))

    output = study.run("bash", "-c", SHELL + "".join(others))
    assert r"InfoMax, chosen by class-ami & " in output and "FAILED" not in output
    report = study.root / "report/frozen"
    cells = read_csv(report / "tables/pacs_main.csv")
    assert [cell["column"] for cell in cells[:5]] == [
        *("C+P+S-A", "A+P+S-C", "A+C+S-P", "A+C+P-S", "avg")
    ]
    assert [cell["n"] for cell in cells] == ["1"] * 8 * 5
    for name in ("my_paper.html", "my_paper.tex", "my_paper.bib", "figures/pacs_main_sweep.pdf"):
        assert (report / name).stat().st_size
    assert (report / "my_paper.pdf").exists() == bool(shutil.which("pdflatex"))
