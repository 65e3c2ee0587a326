"""`adapt` from start to end: check everything, train twice, compare, judge, write."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from platformdirs import user_cache_path

from mldan.adapt import backbone
from mldan.adapt.asking import free_name, worth_labelling
from mldan.adapt.domains import Domains, read_domains
from mldan.adapt.findings import Findings
from mldan.adapt.fitting import Fitted, Fitter
from mldan.adapt.guard import needless, signs_of_harm
from mldan.adapt.judge import Judge
from mldan.adapt.model import Model
from mldan.adapt.options import BASELINE, DEFAULT_METHOD, MODEL_FILE, Options
from mldan.adapt.outputs import claim_folder
from mldan.adapt.page import page
from mldan.adapt.predictions import Prediction, as_csv, to_label_csv
from mldan.adapt.recipe import settings_for
from mldan.adapt.signals import signals_of
from mldan.adapt.truth import Target, Truth, read_given, read_truth
from mldan.adapt.verdict import Verdict, accuracy_on_known
from mldan.adapt.view import View
from mldan.cards import usable_device
from mldan.console import say
from mldan.errors import UserError
from mldan.files import atomic
from mldan.heap import return_freed_memory
from mldan.images.labels import class_counts
from mldan.train.compute import Compute
from mldan.train.device import choose_compute

PREDICTIONS_FILE, REPORT_FILE, SUMMARY_FILE = "predictions.csv", "report.html", "summary.json"
Place = str | PathLike[str]


@dataclass(frozen=True)
class Result:
    """Accuracies are in percent. The target's are None unless `labels` was given."""

    model: Model
    predictions: list[Prediction]
    validation_accuracy: float | None
    target_accuracy: float | None
    source_only_target_accuracy: float | None
    warnings: list[str]
    verdict: Verdict


def adapt(
    source: Place | Sequence[Place],
    target: Place,
    out: Place,
    options: Options | None = None,
    *,
    labels: Place | None = None,
    overwrite: bool = False,
) -> Result:
    """Adapt from labelled `source` images to `target`'s. `labels` only scores the outcome."""
    out, options, truth = Path(out), options or Options(), Path(labels) if labels else None
    sources, options = _paths(source), replace(options, train_labels=_paths(options.train_labels))
    to_label = free_name(out, options.train_labels)
    names = (PREDICTIONS_FILE, REPORT_FILE, SUMMARY_FILE, to_label.name, MODEL_FILE)
    claim_folder(out, names, overwrite, [*sources, truth, options.weights, *options.train_labels])
    found = investigate(sources, Path(target), options, truth)
    domains, kept = found.domains, found.kept
    predictions = kept.model.batch(found.target, domains.target_files, kept.of_files).predictions
    asked = worth_labelling(found.view, kept.target.probabilities, options.ask, found.given)
    return_freed_memory()
    # No file of an earlier run is replaced until all of this one's are written.
    with ExitStack() as files:
        # First, since it takes most memory, and the page loads more libraries.
        files.enter_context(atomic(out / MODEL_FILE)).write_bytes(kept.model.as_bytes())
        texts = (
            as_csv(predictions),
            page(found, asked, to_label.name),
            json.dumps(found.as_json(), indent=1) + "\n",
            to_label_csv(found.target, (domains.target[image] for image in asked)),
        )
        for name, text in zip(names, texts, strict=False):
            files.enter_context(atomic(out / name)).write_text(text, encoding="utf-8")
    say("\n".join(found.summary()))
    say(f"Wrote {', '.join(names)} to {out}")
    return Result(
        kept.model,
        predictions,
        found.validation_accuracy(kept),
        found.target_accuracy(kept),
        found.target_accuracy(found.baseline),
        found.warnings(),
        found.verdict,
    )


def _paths(given: Place | Sequence[Place]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | PathLike) else list(map(Path, given))


def investigate(
    sources: Sequence[Path], target: Path, options: Options, labels: Path | None
) -> Findings:
    """All of `adapt` but the writing."""
    for path in (*sources, target, labels, options.weights, *options.train_labels):
        if path and not path.exists():
            raise UserError(f"{path} does not exist.")
    method = options.method or DEFAULT_METHOD
    chosen = choose_compute(usable_device(options.device), settings_for(method, options, images=0))
    # Not every timm model can be compiled, or replayed as a CUDA graph.
    compute, cache = Compute(chosen.device, chosen.bf16), options.cache or user_cache_path("mldan")
    domains = read_domains(sources, target, options, cache)
    # Read now, so that a fault in them costs no training. The fitter is never given the truth.
    given, truth = _target_labels(domains, target, options, labels)
    pretrained = backbone.find(options.backbone, options.size, options.weights, options.flips)
    say(
        f"{len(domains.source):,} source images in {len(domains.classes):,} classes, "
        f"{len(domains.target):,} target images; {pretrained.recipe.name} on {compute.device}\n"
        f"Classes: {class_counts(domains.classes[label] for label in domains.source_labels)}"
    )
    trained = [f"{len(given):,} labels of the target are trained on, and not scored."] * bool(given)
    for note in (*domains.copies, *trained, *(truth.notes if truth else ())):
        say(f"Note: {note}")
    if options.finetune and compute.device.type == "cpu":
        say("Warning: fine-tuning on a CPU takes hours. Without --finetune it takes minutes.")

    fitter, images = (
        Fitter(domains, pretrained, compute, cache),
        max(map(len, (domains.source, domains.target))),
    )
    fitted = {
        name: fitter.fit(name, settings_for(name, options, images), options.seed, handed)
        for name, handed in {BASELINE: dict[int, int](), method: given}.items()
    }
    baseline, adapted = fitted[BASELINE], fitted[method]
    doubts = [] if given else _doubts(baseline, adapted, options)
    kept = baseline if doubts and options.method is None else adapted

    logits, model = kept.target.logits, kept.model
    view = View.of(
        kept.features[0], domains.source_labels, kept.features[1], baseline.target.logits.softmax(1)
    )
    model.description = model.description.model_copy(update={"unknown": options.unknown})
    model.judge = Judge(len(domains.classes), model.trunk.width)
    model.judge.fit(view, logits.argmax(1))
    known = model.judge.known(view.target, logits.argmax(1))
    signals = signals_of(view, logits.argmax(1), known)
    on_known = accuracy_on_known(signals, view.purity, len(domains.classes))
    model.judge.calibrate(logits, known, on_known)
    believed = model.believed(view.target, logits).numpy()
    return Findings(
        sources,
        target,
        domains,
        truth,
        given,
        options.seed,
        baseline,
        adapted,
        kept,
        doubts,
        view,
        signals,
        on_known,
        known.numpy(),
        believed,
    )


def _target_labels(
    domains: Domains, folder: Path, options: Options, labels: Path | None
) -> tuple[Mapping[int, int], Truth | None]:
    """Those that train, and those that score. No image has both."""
    target = Target(folder, domains.target_files, domains.target, domains.original, domains.classes)
    given = read_given(options.train_labels, target)
    trained_on = {
        domains.original[p.digest] for p in (*domains.source, *(domains.target[n] for n in given))
    }
    if labels is None:
        return given, None
    return given, read_truth(labels, options.labels_layout, target, trained_on, options.unknown)


def _doubts(baseline: Fitted, adapted: Fitted, options: Options) -> list[str]:
    unshifted = needless(adapted.measured) if options.method is None else []
    return unshifted or signs_of_harm(
        baseline.validation,
        adapted.validation,
        baseline.target.probabilities,
        adapted.target.probabilities,
    )
