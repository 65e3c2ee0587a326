"""`adapt` from start to end: check everything, train twice, compare, write."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from platformdirs import user_cache_path

from mldan.adapt import backbone
from mldan.adapt.domains import read_domains
from mldan.adapt.findings import Findings
from mldan.adapt.fitting import Fitter
from mldan.adapt.guard import needless, signs_of_harm
from mldan.adapt.model import Model
from mldan.adapt.options import BASELINE, DEFAULT_METHOD, MODEL_FILE, Options
from mldan.adapt.outputs import claim_folder
from mldan.adapt.page import page
from mldan.adapt.predictions import Prediction, as_csv, listed
from mldan.adapt.recipe import settings_for
from mldan.adapt.truth import read_truth
from mldan.cards import usable_device
from mldan.console import say
from mldan.errors import UserError
from mldan.files import atomic
from mldan.images.labels import class_counts
from mldan.train.compute import Compute
from mldan.train.device import choose_compute

PREDICTIONS_FILE, REPORT_FILE = "predictions.csv", "report.html"


@dataclass(frozen=True)
class Result:
    """Accuracies are in percent. The target's are None unless `labels` was given."""

    model: Model
    predictions: list[Prediction]
    validation_accuracy: float | None
    target_accuracy: float | None
    source_only_target_accuracy: float | None
    warnings: list[str]


def adapt(
    source: str | PathLike[str],
    target: str | PathLike[str],
    out: str | PathLike[str],
    options: Options | None = None,
    *,
    labels: str | PathLike[str] | None = None,
    overwrite: bool = False,
) -> Result:
    """Adapt from labelled `source` images to `target`'s. `labels` only scores the outcome."""
    out, options, truth = Path(out), options or Options(), Path(labels) if labels else None
    inputs = [Path(source), truth, options.weights]
    claim_folder(out, (PREDICTIONS_FILE, REPORT_FILE, MODEL_FILE), overwrite, inputs)
    found = investigate(Path(source), Path(target), options, truth)
    domains, kept = found.domains, found.kept
    predictions = listed(found.target, domains.target_files, kept.of_files, domains.classes)
    report = page(found)
    # No file of an earlier run is replaced until all of this one's are written.
    with atomic(out / PREDICTIONS_FILE) as table, atomic(out / REPORT_FILE) as html:
        table.write_text(as_csv(predictions), encoding="utf-8")
        html.write_text(report, encoding="utf-8")
        kept.model.save(out / MODEL_FILE)
    say("\n".join(found.summary()))
    say(f"Wrote {PREDICTIONS_FILE}, {MODEL_FILE} and {REPORT_FILE} to {out}")
    return Result(
        kept.model,
        predictions,
        found.validation_accuracy(kept),
        found.target_accuracy(kept),
        found.target_accuracy(found.baseline),
        found.warnings(),
    )


def investigate(source: Path, target: Path, options: Options, labels: Path | None) -> Findings:
    """All of `adapt` but the writing."""
    for path in (source, target, labels, options.weights):
        if path and not path.exists():
            raise UserError(f"{path} does not exist.")
    method = options.method or DEFAULT_METHOD
    settings = settings_for(method, options, images=0)
    chosen = choose_compute(usable_device(options.device), settings)
    # Not every timm model can be compiled, or replayed as a CUDA graph.
    compute = Compute(chosen.device, chosen.bf16)
    cache = options.cache or user_cache_path("mldan")
    domains = read_domains(source, target, options, cache)
    # Read now, so that a fault in it costs no training. The fitter is never given it.
    truth = read_truth(labels, options.labels_layout, target, domains, cache) if labels else None
    pretrained = backbone.find(options.backbone, options.size, options.weights)
    say(
        f"{len(domains.source):,} source images in {len(domains.classes):,} classes, "
        f"{len(domains.target):,} target images; {pretrained.recipe.name} on {compute.device}\n"
        f"Classes: {class_counts(domains.classes[label] for label in domains.source_labels)}"
    )
    for note in (*domains.copies, *(truth.notes if truth else ())):
        say(f"Note: {note}")
    if options.finetune and compute.device.type == "cpu":
        say("Warning: fine-tuning on a CPU takes hours. Without --finetune it takes minutes.")

    fitter = Fitter(domains, pretrained, compute, cache)
    images = max(len(domains.source), len(domains.target))
    fitted = {
        name: fitter.fit(name, settings_for(name, options, images), options.seed)
        for name in dict.fromkeys([BASELINE, method])
    }
    baseline, adapted = fitted[BASELINE], fitted[method]
    doubts = signs_of_harm(
        baseline.validation,
        adapted.validation,
        baseline.target.probabilities,
        adapted.target.probabilities,
    )
    if options.method is None:
        doubts = needless(adapted.shift) or doubts
    kept = baseline if doubts and options.method is None else adapted
    return Findings(source, target, domains, truth, options.seed, baseline, adapted, kept, doubts)
