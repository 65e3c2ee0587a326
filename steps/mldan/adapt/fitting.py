"""One method trained on a user's images, and what it then makes of both domains."""

import tempfile
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mldan.adapt.backbone import Pretrained
from mldan.adapt.domains import Domains
from mldan.adapt.model import ON_CPU, Description, Model, Seen, above_backbone, look
from mldan.console import progress
from mldan.errors import UserError
from mldan.files import locked
from mldan.heap import return_freed_memory
from mldan.images.check import decoded
from mldan.models.backbones import adapter
from mldan.models.network import Encoder
from mldan.plan.code import digest, short_hash
from mldan.plan.settings import TrainSettings, blaming, method_module
from mldan.train.compute import Compute
from mldan.train.feed import Problem
from mldan.train.inputs import Images, Inputs
from mldan.train.lookup import find_method, layers_of
from mldan.train.loop import Diverged, Trainer
from mldan.train.runner import Runner


class Fitted(NamedTuple):
    model: Model
    # The backbone's features, and what the layers above it make of them.
    features: tuple[np.ndarray, np.ndarray]
    source: Seen
    target: Seen
    # For each source image that training never saw, whether it is predicted rightly.
    validation: np.ndarray
    # What the method reports of itself.
    measured: dict[str, Any]
    # The features of each of the target's files, copies and all.
    of_files: np.ndarray

    @property
    def shift(self) -> float | None:
        return self.measured.get("shift")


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

    def fit(
        self, method: str, settings: TrainSettings, seed: int, given: Mapping[int, int] = {}
    ) -> Fitted:
        """`given` has the labels of the target images that the user handed over for training."""
        recipe, domains = self.pretrained.recipe, self.domains
        if settings.frozen:
            # An adapter is so small that a CPU trains it in seconds.
            trunk, features = self._trunk, self._features
            problem = self._problem(method, features, partial(Inputs, device=ON_CPU.device), given)
            make_encoder = partial(adapter, trunk.width, settings.adapter)
            trained = self._train(method, settings, make_encoder, problem, seed, ON_CPU)
            top = trained.network
        else:
            served = partial(
                Images, device=self.compute.device, view=recipe.view, augment=settings.augment
            )
            problem = self._problem(method, self._pixels, served, given)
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
                "layers_of": layers_of(method),
                "settings": settings.model_dump(mode="json"),
            }
        )
        source, target, _ = np.split(features, self._split)
        of_source, held_out = look(top, source), trained.feed.held_out.cpu().numpy()
        return Fitted(
            Model(description, trunk, top).cpu().eval(),
            (source, target),
            of_source,
            look(top, target),
            (of_source.labels == domains.source_labels)[held_out[held_out < len(source)]],
            trained.method.trace(),
            features[self._rows_of_files()],
        )

    def _problem(
        self,
        method: str,
        rows: np.ndarray,
        served: Callable[[np.ndarray], Inputs],
        given: Mapping[int, int],
    ) -> Problem:
        source, target, _ = np.split(rows, self._split)
        labels, handed = self.domains.source_labels, np.full(len(target), -1)
        if find_method(method).takes_given_labels:
            handed[list(given)] = list(given.values())
        elif given:
            source = np.concatenate([source, target[list(given)]])
            labels = np.concatenate([labels, list(given.values())])
        return Problem(served(source), labels, served(target), len(self.domains.classes), handed)

    def _rows_of_files(self) -> list[int]:
        row = {picture.key: number for number, picture in enumerate(self._pictures)}
        return [row[picture.key] for picture in self.domains.target_files]

    @cached_property
    def _trunk(self) -> Encoder:
        return self.pretrained.encoder()

    @cached_property
    def _features(self) -> np.ndarray:
        rows = self.pretrained.cached_features(
            self._pictures, self.compute, self.cache, self._trunk
        )
        return_freed_memory()
        return rows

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
        data: list[object] = [[picture.key for picture in self._pictures], problem.labels.tolist()]
        data += [len(problem.target), None if problem.given is None else problem.given.tolist()]
        key = short_hash([made_with, data, seed, digest(__name__, method_module(method))], 16)
        state = self.cache / "unfinished" / f"{method}-{key}.safetensors"
        with locked(state.with_suffix(".lock")), blaming(method):
            trainer = Trainer(find_method(method), make_encoder, problem, settings, seed, compute)
            try:
                Runner(trainer, state, f"Training {method}").finish()
            except Diverged as diverged:
                raise UserError(f"{method} {diverged}. Try a lower --set lr=RATE.") from None
            state.unlink(missing_ok=True)
        trainer.network.eval()
        return trainer
