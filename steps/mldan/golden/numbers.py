"""One golden run, by the real way from stored images to records, as a flat list of numbers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from mldan.golden.cases import Case
from mldan.golden.inputs import SEVERAL_SOURCES, TASKS, store_images, write_weights
from mldan.models.tensor_files import read_tensors
from mldan.plan.pretrained import weights_digest
from mldan.plan.runs import Evaluation, Run
from mldan.plan.settings import NoiseSettings, method_settings
from mldan.plan.strict import parse
from mldan.plan.study import Study
from mldan.records.results import Results
from mldan.records.schema import Scores
from mldan.stages.evaluate import evaluate
from mldan.stages.train import train
from mldan.stages.weights import fetch_weights
from mldan.train.loader import Loader


class Bench:
    """A study of its own, in an empty folder."""

    def __init__(self, folder: Path) -> None:
        write_weights(file := folder / "weights.safetensors")
        places: dict[str, Any] = {f"{n}_dir": folder / n for n in ("data", "cache", "results")}
        self.study = Study(device="cpu", weights={"resnet18": file}, **places)
        store_images(self.study)
        fetch_weights(self.study, "resnet18")
        self.loader = Loader(self.study)

    def numbers(self, case: Case) -> dict[str, float]:
        run = planned_run(self.study, case)
        record = train(self.loader, run, keep_weights=True)
        if case.evaluation:
            noise = NoiseSettings(levels=(0, 5, 20)) if case.evaluation == "noise" else None
            reference = run if case.evaluation == "distance" else None
            evaluation = Evaluation(case.evaluation, run, noise, reference)
            evaluate(self.loader, [evaluation])
            result = getattr(Results(self.study).evaluation(evaluation), case.evaluation)
            # t-SNE magnifies rounding until its points differ between processors.
            return dict(_flat(result.model_dump(exclude={"points"}), case.evaluation))
        kept = {*Scores.model_fields, "losses", "traces", "divergence"} - {"class_accuracy"}
        found = dict(_flat(record.model_dump(include=kept), "run"))
        if checkpoint := Results(self.study).checkpoint(run):
            found |= _projections(read_tensors(checkpoint)[0])
        return found


def planned_run(study: Study, case: Case) -> Run:
    settings = parse(method_settings(case.method), case.settings, f"Golden run '{case.name}'")
    dataset = "digits" if case.mode == "from-scratch" else "demo"
    task = SEVERAL_SOURCES if case.several_sources else TASKS[dataset]
    return Run(dataset, task, case.method, 0, settings, weights_digest(study, settings.backbone))


def _flat(value: Any, key: str) -> Iterator[tuple[str, float]]:
    if isinstance(value, dict | list | tuple):
        for part, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(inner, f"{key}.{part}")
    elif isinstance(value, int | float):
        yield key, value


def _projections(tensors: dict[str, torch.Tensor]) -> dict[str, float]:
    """Two numbers for each part of the network, which move if any of its weights does."""
    found = {}
    for part in ("encoder", "neck", "head"):
        if own := [
            t.flatten().double()
            for name, t in sorted(tensors.items())
            if name.startswith(part) and t.is_floating_point()
        ]:
            values = torch.cat(own)
            pattern = torch.arange(len(values)).double().sqrt().mul(1000).sin()
            found[f"weights.{part}.size"] = round(values.norm().log().item(), 6)
            found[f"weights.{part}.direction"] = round((values @ pattern / values.norm()).item(), 6)
    return found
