"""One method trained on a user's images, and what it then makes of both domains."""

import tempfile
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mldan.adapt.backbone import Pretrained
from mldan.adapt.domains import Domains
from mldan.adapt.model import ON_CPU, Description, Model, Seen, above_backbone, look
from mldan.console import progress
from mldan.errors import UserError
from mldan.files import locked
from mldan.images.check import decoded
from mldan.methods.base import method_class
from mldan.models.backbones import adapter
from mldan.models.network import Encoder
from mldan.plan.code import digest, short_hash
from mldan.plan.settings import TrainSettings, method_module
from mldan.train.compute import Compute
from mldan.train.features import cached_features, feature_cache
from mldan.train.feed import Problem
from mldan.train.inputs import Images, Inputs
from mldan.train.loop import Diverged, Trainer
from mldan.train.runner import Runner


class Fitted(NamedTuple):
    model: Model
    source: Seen
    target: Seen
    # The probabilities for each of the target's files, copies and all.
    of_files: np.ndarray
    # For each source image that training never saw, whether it is predicted rightly.
    validation: np.ndarray
    # From 0 to 1, if the method measures it.
    shift: float | None


class Fitter:
    """Holds what the baseline and the adapted model share, so that it is prepared once."""

    def __init__(
        self, domains: Domains, pretrained: Pretrained, compute: Compute, cache: Path
    ) -> None:
        self.domains, self.pretrained = domains, pretrained
        self.compute, self.cache = compute, cache
        # The source, the target, and then the target's other files, which are only predicted.
        others = {picture.key: picture for picture in domains.target_files}
        for picture in domains.target:
            del others[picture.key]
        self._pictures = [*domains.source, *domains.target, *others.values()]
        self._split = np.cumsum([len(domains.source), len(domains.target)])

    def fit(self, method: str, settings: TrainSettings, seed: int) -> Fitted:
        recipe, domains = self.pretrained.recipe, self.domains
        if settings.frozen:
            # An adapter is so small that a CPU trains it in seconds.
            trunk, features = self._trunk, self._features
            source, target = (
                Inputs(rows, ON_CPU.device) for rows in np.split(features, self._split)[:2]
            )
            problem = Problem(source, domains.source_labels, target, len(domains.classes))
            make_encoder = partial(adapter, trunk.width, settings.adapter)
            trained = self._train(method, settings, make_encoder, problem, seed, ON_CPU)
            top = trained.network
        else:
            source, target = (
                Images(rows, self.compute.device, recipe.view, settings.augment)
                for rows in np.split(self._pixels, self._split)[:2]
            )
            problem = Problem(source, domains.source_labels, target, len(domains.classes))
            trained = self._train(
                method, settings, self.pretrained.encoder, problem, seed, self.compute
            )
            trunk, top = trained.network.encoder, above_backbone(trained.network).cpu()
            features = np.concatenate(list(recipe.features(trunk, self._pictures, self.compute)))
        description = Description.model_validate(
            {
                "classes": domains.classes,
                "backbone": recipe,
                "spans": domains.spans,
                "precision": self.compute.precision,
                "method": method,
                "settings": settings.model_dump(mode="json"),
            }
        )
        of_source, of_target = (look(top, rows) for rows in np.split(features, self._split)[:2])
        of_files = look(top, features[self._rows_of_files()]).probabilities
        validation = (of_source.labels == domains.source_labels)[
            trained.feed.held_out.cpu().numpy()
        ]
        model = Model(description, trunk, top).cpu().eval()
        shift = trained.method.trace().get("shift")
        return Fitted(model, of_source, of_target, of_files, validation, shift)

    def _rows_of_files(self) -> list[int]:
        row = {picture.key: number for number, picture in enumerate(self._pictures)}
        return [row[picture.key] for picture in self.domains.target_files]

    @cached_property
    def _trunk(self) -> Encoder:
        return self.pretrained.encoder()

    @cached_property
    def _features(self) -> np.ndarray:
        recipe, every = self.pretrained.recipe, self._pictures
        return cached_features(
            feature_cache(self.cache, recipe.name, recipe.model_dump(), self.compute),
            [picture.key for picture in every],
            lambda new: recipe.features(self._trunk, [every[n] for n in new], self.compute),
        )

    @cached_property
    def _pixels(self) -> np.ndarray:
        """All images decoded, in a nameless file that vanishes with the process."""
        count, size = len(self._pictures), self.pretrained.recipe.size
        self.cache.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryFile(dir=self.cache) as file,
            progress("Decoding images", count, "image") as bar,
        ):
            for pixels in decoded(self._pictures, size):
                file.write(pixels.tobytes())
                bar.update()
            file.flush()
            return np.memmap(file, np.uint8, "r", shape=(count, size, size, 3))

    def _train(
        self,
        method: str,
        settings: TrainSettings,
        make_encoder: Callable[[], Encoder],
        problem: Problem,
        seed: int,
        compute: Compute,
    ) -> Trainer:
        """A stopped command leaves its state in the cache, under all that the run depends on."""
        made_with = [self.pretrained.recipe.model_dump(), settings.model_dump(), compute.precision]
        data = [[picture.key for picture in self._pictures], problem.labels.tolist()]
        key = short_hash([made_with, data, seed, digest(__name__, method_module(method))], 16)
        state = self.cache / "unfinished" / f"{method}-{key}.safetensors"
        trainer = Trainer(method_class(method), make_encoder, problem, settings, seed, compute)
        with locked(state.with_suffix(".lock")):
            try:
                Runner(trainer, state, f"Training {method}").finish()
            except Diverged as diverged:
                raise UserError(f"{method} {diverged}. Try a lower --set lr=RATE.") from None
            state.unlink(missing_ok=True)
        trainer.network.eval()
        return trainer
