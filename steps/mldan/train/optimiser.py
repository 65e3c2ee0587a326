"""SGD in one fused call for the encoder and one for the heads."""

import torch
from torch import Tensor, nn
from torch.optim.sgd import sgd

from mldan.plan.settings import TrainSettings


class Optimiser:
    """Uses torch's functional SGD: its class would import the compiler, which takes seconds."""

    def __init__(self, method: nn.Module, encoder: nn.Module, settings: TrainSettings) -> None:
        self.settings = settings
        trained = {name: p for name, p in method.named_parameters() if p.requires_grad}
        self.velocities = {name: torch.zeros_like(p) for name, p in trained.items()}
        in_encoder = set(encoder.parameters())
        pairs = list(zip(trained.values(), self.velocities.values(), strict=True))
        encoder_momentum = settings.momentum if settings.backbone_momentum else 0.0
        self._groups = [
            (
                [p for p in pairs if p[0] in in_encoder],
                settings.backbone_lr_share,
                encoder_momentum,
            ),
            ([p for p in pairs if p[0] not in in_encoder], 1.0, settings.momentum),
        ]

    @torch.no_grad()
    def step(self, learning_rate: Tensor) -> None:
        """Move the parameters that have a gradient, and clear it."""
        for pairs, share, momentum in self._groups:
            moved = [(p, p.grad, velocity) for p, velocity in pairs if p.grad is not None]
            if not moved:
                continue
            parameters, gradients, velocities = map(list, zip(*moved, strict=True))
            sgd(
                parameters,
                gradients,
                velocities if momentum else [None] * len(moved),
                fused=True,
                lr=learning_rate * share,  # type: ignore[arg-type]
                momentum=momentum,
                dampening=0.0,
                nesterov=self.settings.nesterov and momentum > 0,
                weight_decay=self.settings.weight_decay,
                maximize=False,
            )
            for parameter in parameters:
                parameter.grad = None

    def forget_momentum(self) -> None:
        for velocity in self.velocities.values():
            velocity.zero_()
