"""From a planned run to what its trainer needs: inputs and an encoder."""

from functools import cache as remember

import numpy as np

from mldan.console import progress
from mldan.data import cache
from mldan.data.prepare import ensure
from mldan.data.resources import need_space
from mldan.jobs.pretraining import require_pretrained
from mldan.jobs.weights import load_weights
from mldan.models import backbones, resnets
from mldan.models.network import Encoder
from mldan.plan.runs import Run
from mldan.plan.study import Study
from mldan.store.caches import features_path
from mldan.store.files import atomic, locked
from mldan.train.device import choose_compute, choose_device
from mldan.train.feed import Problem
from mldan.train.inputs import Images, Inputs, frozen_features

FEATURE_WIDTHS = {"resnet18": 512, "resnet50": 2048, "resnet101": 2048}


class Loader:
    """Shared by the runs of one process, so that weights and labels are read once."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._weights = remember(lambda backbone: load_weights(study, backbone))
        self._ensure = remember(lambda dataset, domain: ensure(study, dataset, [domain]))
        self._labels = remember(lambda *where: cache.labels(study, *where))

    def prepare(self, run: Run) -> None:
        for domain in run.domains:
            self._ensure(run.dataset, domain)
        require_pretrained(self.study, run)

    def labels(self, run: Run, domain: str, split: str) -> np.ndarray:
        return self._labels(run.dataset, domain, split)

    def problem(self, run: Run) -> tuple[Problem, Inputs]:
        """What training is given, and the target images that it is scored on."""
        source, target = run.domains
        problem = Problem(
            self.inputs(run, source, "train"),
            self.labels(run, source, "train"),
            self.inputs(run, target, "train"),
            len(cache.classes(self.study, run.dataset)),
        )
        split = cache.has_test_split(self.study, run.dataset, target)
        return problem, self.inputs(run, target, "test") if split else problem.target

    def images(self, run: Run, domain: str, split: str) -> Images:
        rows = cache.images(self.study, run.dataset, domain, split, run.settings.resize)
        return Images(rows, choose_device(self.study.device), run.settings)

    def inputs(self, run: Run, domain: str, split: str) -> Inputs:
        if not run.settings.frozen:
            return self.images(run, domain, split)
        return Inputs(self.features(run, domain, split), choose_device(self.study.device))

    def features(self, run: Run, domain: str, split: str) -> np.ndarray:
        split = split if cache.has_test_split(self.study, run.dataset, domain) else "train"
        path = features_path(self.study, run, domain, split)
        width = FEATURE_WIDTHS[run.settings.backbone]
        if not path.exists():
            with locked(path.with_suffix(".lock")):
                if not path.exists():
                    images, label = (
                        self.images(run, domain, split),
                        f"Features of {run.dataset} {domain}",
                    )
                    need_space(path.parent, 2 * width * len(images), label)
                    compute = choose_compute(self.study.device, run.settings)
                    with (
                        atomic(path) as scratch,
                        scratch.open("wb") as file,
                        progress(label, len(images), "image") as bar,
                    ):
                        for features in frozen_features(self.trunk(run), images, compute):
                            file.write(features.tobytes())
                            bar.update(len(features))
        return np.memmap(path, np.float16, mode="r").reshape(-1, width)

    def trunk(self, run: Run) -> Encoder:
        """The frozen backbone that a `frozen` run stands on."""
        backbone = run.settings.backbone
        trunk = resnets.frozen(resnets.resnet(backbone, self._weights(backbone)))
        return choose_compute(self.study.device, run.settings).place(trunk)

    def encoder(self, run: Run, pretrained: bool = True) -> Encoder:
        settings = run.settings
        if settings.frozen:
            return backbones.adapter(FEATURE_WIDTHS[settings.backbone], settings.adapter)
        weights = self._weights(settings.backbone) if pretrained and run.pretrained else None
        return backbones.trainable(settings.backbone, weights)
