"""The check that gates training: no run starts from weights that have not passed it."""

import json

import torch

from mldan.console import say
from mldan.data import cache
from mldan.errors import UserError
from mldan.jobs.weights import load_weights
from mldan.models import check
from mldan.models.network import Encoder
from mldan.models.resnets import frozen, resnet
from mldan.plan.pretrained import PINS
from mldan.plan.runs import Run
from mldan.plan.study import Study
from mldan.store.caches import check_path
from mldan.store.files import locked, write_text
from mldan.train.device import choose_compute
from mldan.train.inputs import Images


def require_pretrained(study: Study, run: Run) -> None:
    path = check_path(study, run)
    if run.pretrained is None or path.exists():
        return
    with locked(path.with_suffix(".lock")):
        if not path.exists():
            write_text(path, json.dumps(_check(study, run), indent=1))


def _check(study: Study, run: Run) -> dict[str, object]:
    name, source = run.settings.backbone, run.domains[0]
    weights = load_weights(study, name)
    tensors = check.check_tensors(name, weights)
    encoder = resnet(name, weights)
    pinned = name in PINS and run.pretrained == PINS[name].sha256
    difference = check.check_outputs(name, encoder, weights) if pinned else None

    compute = choose_compute(study.device, run.settings)
    labels = cache.labels(study, run.dataset, source, "train")
    sample = check.separation_sample(labels)
    rows = cache.images(study, run.dataset, source, "train", run.settings.resize)[sample]
    images = Images(rows, compute.device, run.settings)

    def separation(network: Encoder) -> float:
        network = compute.place(frozen(network))
        with compute.autocast():
            features = torch.cat([network(check.enlarged(batch)) for batch in images.batches()])
        return check.separation(features.cpu(), labels[sample])

    torch.manual_seed(0)
    pretrained, untrained = separation(encoder), separation(resnet(name))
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
        "tensors": tensors,
        "output_difference": difference,
        "source": source,
        "separation": pretrained,
        "untrained_separation": untrained,
    }
