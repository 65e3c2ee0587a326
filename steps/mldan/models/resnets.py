"""The pretrained ResNets."""

from collections.abc import Mapping
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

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
