"""One method trained on a user's images, and what it then makes of both domains."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from mldan.adapt.backbone import Pretrained
from mldan.adapt.cache import FeatureCache
from mldan.adapt.domains import Domains
from mldan.adapt.features import cached_features, extract, pixel_rows
from mldan.adapt.model import ON_CPU, Description, Model, Seen, above_backbone, look
from mldan.adapt.training import train
from mldan.models.backbones import adapter
from mldan.models.network import Encoder
from mldan.plan.settings import TrainSettings
from mldan.train.compute import Compute
from mldan.train.feed import Problem
from mldan.train.inputs import Inputs


class Fitted(NamedTuple):
    model: Model
    source: Seen
    target: Seen
    # For each source image that training never saw, whether it is predicted rightly.
    validation: np.ndarray
    # From 0 to 1, if the method measures it.
    shift: float | None


class Fitter:
    """Holds what the baseline and the adapted model share, so that it is prepared once."""

    def __init__(
        self, domains: Domains, pretrained: Pretrained, compute: Compute, cache: FeatureCache
    ) -> None:
        self.domains, self.pretrained = domains, pretrained
        self.compute, self.cache = compute, cache
        self._both = [*domains.source, *domains.target]
        self._split = [len(domains.source)]

    def fit(self, method: str, settings: TrainSettings, seed: int) -> Fitted:
        recipe, domains = self.pretrained.recipe, self.domains
        if settings.frozen:
            # An adapter is so small that a CPU trains it in seconds.
            trunk, features = self._trunk, self._features
            source, target = (
                Inputs(rows, ON_CPU.device) for rows in np.split(features, self._split)
            )
            problem = Problem(source, domains.source_labels, target, len(domains.classes))
            make_encoder = partial(adapter, trunk.width, settings.adapter)
            trained = train(method, settings, make_encoder, problem, seed, ON_CPU)
            top = trained.network
        else:
            source, target = (
                recipe.images(rows, self.compute.device, settings.augment)
                for rows in np.split(self._pixels, self._split)
            )
            problem = Problem(source, domains.source_labels, target, len(domains.classes))
            trained = train(method, settings, self.pretrained.encoder, problem, seed, self.compute)
            trunk, top = trained.network.encoder, above_backbone(trained.network).cpu()
            parts = extract(trunk, recipe, self._both, self.compute)
            features = np.concatenate([rows for _, rows in parts])
        description = Description.model_validate(
            {
                "classes": domains.classes,
                "backbone": recipe,
                "precision": self.compute.precision,
                "method": method,
                "settings": settings.model_dump(mode="json"),
            }
        )
        of_source, of_target = (look(top, rows) for rows in np.split(features, self._split))
        validation = (of_source.labels == domains.source_labels)[trained.held_out]
        model = Model(description, trunk, top).cpu().eval()
        return Fitted(model, of_source, of_target, validation, trained.shift)

    @cached_property
    def _trunk(self) -> Encoder:
        return self.pretrained.encoder()

    @cached_property
    def _features(self) -> np.ndarray:
        recipe = self.pretrained.recipe
        return cached_features(self._trunk, recipe, self._both, self.compute, self.cache)

    @cached_property
    def _pixels(self) -> np.ndarray:
        return pixel_rows(self._both, self.pretrained.recipe.size, self.cache.path.parent)
