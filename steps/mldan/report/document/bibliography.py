"""The BibTeX entries of the methods, datasets and backbones that some runs use."""

import re
from collections.abc import Iterable
from pathlib import Path

from mldan.plan.runs import Run
from mldan.plan.study import Study


def entries() -> dict[str, set[str]]:
    """Each entry, and what its `keywords` say that it is cited for."""
    text = Path(__file__).with_name("references.bib").read_text(encoding="utf-8")
    found = re.finditer(r"^(@.*?)^  keywords = \{(.*?)\}\n", text, re.DOTALL | re.MULTILINE)
    return {f"{entry[1]}}}\n": set(entry[2].split(", ")) for entry in found}


def bibliography(study: Study, runs: Iterable[Run]) -> str:
    used = set()
    for run in runs:
        backbone = run.settings.backbone
        used |= {run.method, *(family for family in ("resnet", "dinov2") if family in backbone)}
        if run.dataset not in study.benchmarks:
            used |= {run.dataset, *(f"{run.dataset}:{domain}" for domain in run.domains)}
    cited = (entry for entry, subjects in entries().items() if subjects & used)
    return "\n".join(["% Written by mldan: the works that this report uses.\n", *cited])
