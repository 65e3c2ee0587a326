"""Stage `check_pretraining`: no run starts from weights that have not passed it."""

import json

import torch

from mldan.console import say
from mldan.datasets import arrays
from mldan.errors import UserError
from mldan.files import locked, write_text
from mldan.models import check
from mldan.models.backbones import build_backbone, for_inference
from mldan.models.network import Encoder
from mldan.plan.pretrained import is_pinned
from mldan.plan.runs import Run
from mldan.stages.call import check_path
from mldan.train.inputs import Images, View
from mldan.train.loader import Loader


def check_pretraining(loader: Loader, run: Run) -> None:
    path = check_path(loader.study, run)
    with locked(path.with_suffix(".lock")):
        if not path.exists():
            write_text(path, json.dumps(_check(loader, run), indent=1))


def _check(loader: Loader, run: Run) -> dict[str, object]:
    study, name, source = loader.study, run.settings.backbone, run.sources[0]
    weights, size = loader.weights(run), max(run.settings.crop, check.SMALLEST_IMAGE)
    encoder, pinned = build_backbone(name, size, weights), is_pinned(study, name)
    has_logits = pinned and name in check.EXPECTED_LOGITS
    difference = check.check_outputs(name, encoder, weights) if has_logits else None

    compute = loader.compute(run)
    labels = arrays.labels(study, run.dataset, source, "train")
    sample = check.separation_sample(labels)
    rows = arrays.images(study, run.dataset, source, "train", run.settings.resize)[sample]
    images = Images(rows, compute.device, View.of(run.settings))
    images.inference_batch = View(size).inference_batch(compute.device)  # as they are enlarged

    def separation(network: Encoder) -> float:
        network = compute.place(for_inference(name, network))
        with compute.autocast():
            features = torch.cat([network(check.enlarged(batch)) for batch in images.batches()])
        return check.separation(features.cpu(), labels[sample])

    torch.manual_seed(0)
    pretrained, untrained = separation(encoder), separation(build_backbone(name, size))
    finding = (
        f"{name}'s features place {pretrained:.0f}% of a sample of {run.dataset} {source} in "
        f"their class; an untrained network's place {untrained:.0f}%"
    )
    if check.far_better(pretrained, untrained):
        say(f"Pretraining check passed: {finding}.")
    elif pinned:
        say(f"Warning: {finding}. The weights are the pinned ones, so check the data.")
    else:
        raise UserError(f"{study.weights[name]} does not look pretrained: {finding}.")
    return {
        "sha256": run.pretrained,
        "pinned": pinned,
        "output_difference": difference,
        "source": source,
        "separation": pretrained,
        "untrained_separation": untrained,
    }
