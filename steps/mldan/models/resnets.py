"""The pretrained ResNets."""

from collections.abc import Mapping
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from mldan.errors import UserError
from mldan.models.network import Encoder


def resnet(name: str, weights: Mapping[str, Tensor] | None = None) -> Encoder:
    """A ResNet up to its pooled feature. Every tensor of `weights` must find its place."""
    import torchvision  # takes seconds, and runs on cached features never need it

    with torch.device("meta" if weights else "cpu"):
        body = torchvision.models.get_model(name)
    width, body.fc = body.fc.in_features, nn.Identity()
    if weights:
        _check_tensors(name, body, weights)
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


def _check_tensors(name: str, body: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Every tensor of the network is in the file, and the file has no others."""

    def shapes(tensors: Mapping[str, Tensor]) -> dict[str, torch.Size]:
        return {k: v.shape for k, v in tensors.items() if k[:3] != "fc." and "num_batches" not in k}

    wanted, given = shapes(body.state_dict()), shapes(weights)
    faults = {
        "missing": [key for key in wanted if key not in given],
        "unexpected": [key for key in given if key not in wanted],
        "of the wrong shape": [key for key in wanted if given.get(key, wanted[key]) != wanted[key]],
        "not finite": [key for key in given if not weights[key].isfinite().all()],
    }
    if found := [
        f"{len(keys)} {fault} (such as {keys[0]})" for fault, keys in faults.items() if keys
    ]:
        raise UserError(f"these are not weights of {name}. Tensors: {'; '.join(found)}.")
