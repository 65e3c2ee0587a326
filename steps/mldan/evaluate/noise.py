"""Accuracy under virtual adversarial noise (Table 10), beside random noise of the same size."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mldan.evaluate.quick_gradient import with_quick_gradient
from mldan.evaluate.scoring import accuracy
from mldan.models.network import Network
from mldan.plan.settings import NoiseSettings
from mldan.records.schema import NoiseLevel, NoiseResult
from mldan.train.compute import Compute
from mldan.train.inputs import Images
from mldan.train.predict import encoded

PAPER_WIDTH = 224


def unit_noise(direction: Tensor, scaling: str) -> Tensor:
    """The noise of level 1 along (N, C, H, W) directions."""
    if scaling == "image":
        return F.normalize(direction, dim=(1, 2, 3), eps=1e-30)  # type: ignore[arg-type]
    rows = F.normalize(F.normalize(direction, dim=2, eps=1e-30), dim=3, eps=1e-30)
    # A level means the same change to a pixel at any image size.
    return rows * (direction.shape[3] / PAPER_WIDTH) ** 0.5


def adversarial_direction(clean: Tensor, probed: Tensor, probe: Tensor) -> Tensor:
    """The gradient of KL(clean || probed) with respect to the probe, up to each image's scale."""
    # That gradient at the logits. A sure prediction's would vanish in fp32, so it is rescaled.
    at_logits = probed.detach().double().softmax(1) - clean.double().softmax(1)
    at_logits = F.normalize(at_logits, eps=1e-300).float()
    return torch.autograd.grad(probed, probe, at_logits, retain_graph=True)[0]


def noise_test(
    trunk: nn.Module,
    networks: Sequence[Network],
    images: Images,
    labels: np.ndarray,
    metric: str,
    settings: NoiseSettings,
    compute: Compute,
    advanced: Callable[[int], object] = lambda images: None,
) -> list[NoiseResult]:
    """Each network gets its own noise. Passes of the frozen `trunk` under them all are shared."""
    # Images lie in the order of their content hashes, so the first ones are a fixed random sample.
    count = min(len(images), settings.images or len(images))
    generator = torch.Generator(compute.device).manual_seed(0)
    predicted: dict[tuple[int, float, bool], list[Tensor]] = defaultdict(list)

    def through_trunk(batch: Tensor) -> Tensor:
        with compute.autocast():
            return trunk(batch).float()

    def classes(network: Network, inputs: Tensor) -> Tensor:
        return network.head(network.neck(encoded(network, inputs, compute))).argmax(1)

    for batch in images.batches(torch.arange(count)):
        start, control = torch.randn(2, *batch.shape, generator=generator, device=compute.device)
        probe = (settings.probe * unit_noise(start, "image")).requires_grad_()
        control = unit_noise(control, settings.scaling)
        # In fp32: the probe is smaller than bf16's rounding.
        clean, probed = trunk(batch), with_quick_gradient(trunk, batch + probe, compute)
        controls = {level: through_trunk(batch + level * control) for level in settings.levels}
        for number, network in enumerate(networks):
            direction = adversarial_direction(network(clean), network(probed), probe)
            noise = unit_noise(direction, settings.scaling)
            for level, randomly_noisy in controls.items():
                noisy = through_trunk(batch + level * noise) if level else randomly_noisy
                predicted[number, level, True].append(classes(network, noisy))
                predicted[number, level, False].append(classes(network, randomly_noisy))
        del probed  # Its activations would lie beside the next batch's.
        advanced(len(batch))

    def scored(number: int, level: float, adversarial: bool) -> float:
        chosen = torch.cat(predicted[number, level, adversarial])
        return accuracy(chosen.cpu(), labels[:count], metric)

    return [
        NoiseResult(
            images=count,
            levels=[
                NoiseLevel(
                    level=level,
                    accuracy=scored(number, level, True),
                    random_noise_accuracy=scored(number, level, False),
                )
                for level in settings.levels
            ],
        )
        for number in range(len(networks))
    ]
