"""From a planned run to what its trainer needs, out of what the earlier stages prepared."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Literal

import numpy as np
from torch import Tensor

from mldan.cache import ImageCache
from mldan.datasets import arrays
from mldan.datasets.skew import class_shares, kept_images
from mldan.machine import has_c_compiler
from mldan.models.backbones import adapter, build_backbone, for_inference
from mldan.models.network import Encoder
from mldan.models.weights import read_weights, weights_path
from mldan.plan.runs import Run
from mldan.plan.study import Study
from mldan.train.compute import Compute
from mldan.train.device import choose_compute, choose_device
from mldan.train.features import cached_features, extract, feature_cache
from mldan.train.feed import Problem
from mldan.train.inputs import Images, Inputs, View

# A run's sources, pooled; the target as training sees it; and the target as it is scored.
Side = Literal["source", "target", "test"]


def _parts(run: Run, side: Side) -> list[tuple[str, str]]:
    """Its domains, each with a split."""
    if side == "source":
        return [(domain, "train") for domain in run.sources]
    return [(run.target, "test" if side == "test" else "train")]


def _is_whole(parts: Sequence[tuple[np.ndarray, np.ndarray]]) -> bool:
    """Whether it is one domain with all of its rows kept, which needs no copy."""
    (rows, kept), *others = parts
    return not others and len(kept) == len(rows)


class Loader:
    """Shared by the runs of one process, so that weights, labels and features are read once."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._weights = cache(read_weights)
        self._labels = cache(lambda *where: arrays.labels(study, *where))
        self._features: dict[object, np.ndarray] = {}

    def compute(self, run: Run) -> Compute:
        compute = choose_compute(self.study.device, run.settings)
        may_compile = compute.compile and self.study.compile and has_c_compiler()
        return replace(compute, compile=may_compile)

    def weights(self, run: Run) -> dict[str, Tensor]:
        return self._weights(weights_path(self.study, run.settings.backbone), run.pretrained)

    def labels(self, run: Run, side: Side) -> np.ndarray:
        return np.concatenate(
            [self._labels(run.dataset, *part)[self._kept(run, *part)] for part in _parts(run, side)]
        )

    def problem(self, run: Run) -> tuple[Problem, Inputs]:
        """What training is given, and the target images that it is scored on."""
        problem = Problem(
            self.inputs(run, "source"),
            self.labels(run, "source"),
            self.inputs(run, "target"),
            len(arrays.classes(self.study, run.dataset)),
        )
        split = arrays.has_test_split(self.study, run.dataset, run.target)
        return problem, self.inputs(run, "test") if split else problem.target

    def images(self, run: Run, side: Side) -> Images:
        settings, device = run.settings, choose_device(self.study.device)
        parts = [
            (arrays.images(self.study, run.dataset, *part, settings.resize), self._kept(run, *part))
            for part in _parts(run, side)
        ]
        rows = parts[0][0] if _is_whole(parts) else arrays.gathered(parts, self.study.cache_dir)
        return Images(rows, device, View.of(settings), settings.augment)

    def inputs(self, run: Run, side: Side) -> Inputs:
        if not run.settings.frozen:
            return self.images(run, side)
        parts = [(self.features(run, *part), self._kept(run, *part)) for part in _parts(run, side)]
        rows = parts[0][0] if _is_whole(parts) else np.concatenate([r[kept] for r, kept in parts])
        return Inputs(rows, choose_device(self.study.device))

    def _kept(self, run: Run, domain: str, split: str) -> np.ndarray:
        """A stress target's labels choose its images here, and go no further."""
        labels, kind = self._labels(run.dataset, domain, split), run.settings.target_classes
        if domain != run.target or kind == "all":
            return np.arange(len(labels))
        classes = len(arrays.classes(self.study, run.dataset))
        shares = class_shares(kind, self._labels(run.dataset, domain, "train"), classes)
        return kept_images(labels, shares)

    def feature_cache(self, run: Run) -> ImageCache:
        settings, folder = run.settings, self.study.cache_dir / "features" / run.dataset
        made_with = [run.pretrained, settings.resize, settings.crop]
        return feature_cache(folder, settings.backbone, made_with, self.compute(run))

    def features(self, run: Run, domain: str, split: str) -> np.ndarray:
        split = split if arrays.has_test_split(self.study, run.dataset, domain) else "train"
        where, kept = (self.study, run.dataset, domain, split), self.feature_cache(run)

        def compute(places: list[int]) -> Iterator[np.ndarray]:
            rows = arrays.images(*where, run.settings.resize)
            pixels, view = (rows[place] for place in places), View.of(run.settings)
            return extract(self.trunk(run), view, pixels, len(places), self.compute(run))

        if (key := (kept.path, domain, split)) not in self._features:
            self._features[key] = cached_features(kept, arrays.digests(*where), compute)
        return self._features[key]

    def trunk(self, run: Run) -> Encoder:
        """The frozen backbone that a `frozen` run stands on."""
        backbone = build_backbone(run.settings.backbone, run.settings.crop, self.weights(run))
        return self.compute(run).place(for_inference(run.settings.backbone, backbone))

    def encoder(self, run: Run, pretrained: bool = True) -> Encoder:
        settings = run.settings
        if settings.frozen:
            return adapter(self.features(run, run.sources[0], "train").shape[1], settings.adapter)
        weights = self.weights(run) if pretrained and run.pretrained else None
        return build_backbone(settings.backbone, settings.crop, weights)
