"""The ResNets, the small digit networks, and the adapter that stands on frozen features."""

from collections.abc import Mapping
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from mldan.models.layers import dense
from mldan.models.network import Encoder


def resnet(name: str, weights: Mapping[str, Tensor] | None = None) -> Encoder:
    """A ResNet up to its pooled feature. Every tensor of `weights` must find its place."""
    import torchvision  # takes seconds, and runs on cached features never need it

    with torch.device("meta" if weights else "cpu"):
        body = torchvision.models.get_model(name)
    width, body.fc = body.fc.in_features, nn.Identity()
    if weights:
        body.to_empty(device="cpu")
        counters = {key: torch.tensor(0) for key in body.state_dict() if "num_batches" in key}
        body.load_state_dict(counters | {k: v for k, v in weights.items() if k[:3] != "fc."})
    return Encoder(body, width)


def frozen(encoder: Encoder) -> Encoder:
    """A ResNet for inference only, with each batch norm folded into the convolution before it."""
    encoder.eval()
    for parent in list(encoder.modules()):
        for (conv_name, conv), (norm_name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, conv_name, fuse_conv_bn_eval(conv, norm))
                setattr(parent, norm_name, nn.Identity())
    return encoder.requires_grad_(False)


def adapter(inputs: int, width: int) -> Encoder:
    return Encoder(dense(inputs, width, norm=True), width)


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


def trainable(name: str, weights: Mapping[str, Tensor] | None) -> Encoder:
    small = {"lenet": lenet, "dtn": dtn}
    return small[name]() if name in small else resnet(name, weights)
