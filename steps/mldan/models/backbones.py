"""Every encoder: a pretrained backbone, a small digit network, or an adapter over features."""

from collections.abc import Mapping

from torch import Tensor, nn

from mldan.models.layers import dense
from mldan.models.network import Encoder
from mldan.models.resnets import frozen, resnet
from mldan.plan.settings import RESNETS


def adapter(inputs: int, width: int) -> Encoder:
    return Encoder(dense(inputs, width, norm=True), width or inputs)


class _Grey(nn.Module):
    def forward(self, images: Tensor) -> Tensor:
        return images.mean(1, keepdim=True)


def lenet() -> Encoder:
    """For 28 x 28 digits."""
    body = nn.Sequential(
        _Grey(),
        nn.Conv2d(1, 20, 5),
        nn.MaxPool2d(2),
        nn.ReLU(),
        nn.Conv2d(20, 50, 5),
        nn.MaxPool2d(2),
        # Dropping whole channels commutes with pooling, and is cheaper after it.
        nn.Dropout2d(),
        nn.ReLU(),
        nn.Flatten(),
        dense(50 * 4 * 4, 500, dropout=True),
    )
    return Encoder(body, 500)


def dtn() -> Encoder:
    """For 32 x 32 colour digits."""
    layers: list[nn.Module] = []
    for inputs, outputs, dropout in ((3, 64, 0.1), (64, 128, 0.3), (128, 256, 0.5)):
        convolution = nn.Conv2d(inputs, outputs, 5, stride=2, padding=2)
        layers += [convolution, nn.BatchNorm2d(outputs), nn.Dropout2d(dropout), nn.ReLU()]
    top = dense(256 * 4 * 4, 512, norm=True, dropout=True)
    return Encoder(nn.Sequential(*layers, nn.Flatten(), top), 512)


def build_backbone(name: str, size: int, weights: Mapping[str, Tensor] | None = None) -> Encoder:
    """A backbone up to its pooled feature: with pretrained `weights`, or ready for others."""
    if name in (small := {"lenet": lenet, "dtn": dtn}):
        return small[name]()
    if name in RESNETS:  # So that the papers' runs need no timm.
        return resnet(name, weights)
    from mldan.models.timm_models import timm_encoder

    return timm_encoder(name, size, weights)


def for_inference(name: str, backbone: Encoder) -> Encoder:
    """Only a ResNet's batch norms are folded: timm's may hold an activation too."""
    return frozen(backbone) if name in RESNETS else backbone.eval().requires_grad_(False)
