"""Any timm model as a feature extractor, loaded from safetensors and never from a pickle."""

from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches

import timm
import torch
from timm.models import PretrainedCfg
from timm.models.vision_transformer import Block, VisionTransformer
from torch import Tensor, nn

from mldan.errors import UserError
from mldan.models.network import Encoder
from mldan.plan.pretrained import FILE


def timm_config(name: str) -> PretrainedCfg:
    # A prefix such as `local-dir:` would make timm read a file of its own choice.
    with suppress(RuntimeError):  # a known architecture with an unknown tag
        if ":" not in name and timm.is_model(name) and (config := timm.get_pretrained_cfg(name)):
            return config
    raise UserError(
        f"timm has no model '{name}'. `timm.list_pretrained()` lists the names, "
        f"such as {(get_close_matches(name, timm.list_pretrained()) or ['resnet18.tv_in1k'])[0]}."
    )


def hub_file(name: str, advice: str) -> tuple[str, str]:
    """The repository and the file that hold its weights."""
    config = timm_config(name)
    if not config.hf_hub_id:
        raise UserError(f"{name} has no weights on huggingface.co. {advice}")
    # CLIP's own towers are kept under open_clip's name. OpenAI's entries in timm do not say so.
    is_clip = (config.hf_hub_filename or "").startswith("open_clip") or config.tag == "openai"
    return config.hf_hub_id, "open_clip_model.safetensors" if is_clip else FILE


def timm_encoder(name: str, size: int, weights: Mapping[str, Tensor] | None) -> Encoder:
    def create() -> nn.Module:
        return timm.create_model(
            name,
            pretrained=weights is not None,
            # A copy, since timm removes the classifier from it.
            pretrained_cfg_overlay={"state_dict": dict(weights or {})},
            num_classes=0,
            # Only models that are built for one input size, as transformers are, accept this.
            img_size=size if timm_config(name).fixed_input_size else None,
        ).eval()

    try:
        body = create()
        with torch.no_grad():
            width = body(torch.zeros(1, 3, size, size)).shape[1]
    except (RuntimeError, AssertionError, KeyError, ValueError) as error:
        raise UserError(
            f"{name} cannot be built for {size} px with these weights: {str(error)[:300]}"
        ) from None
    parameters = dict(body.named_parameters())
    # Without its classifier timm loads leniently, and it renames the tensors of older files. One
    # that it did not load is random each time.
    if weights is not None and not parameters.keys() <= weights.keys():
        again = create().named_parameters()
        if missing := [key for key, value in again if not torch.equal(value, parameters[key])]:
            raise UserError(
                f"these are not timm's weights of {name}: {len(missing)} tensors are missing, "
                f"such as {missing[0]}."
            )
    _spare_unread_tokens(body)
    return Encoder(body, width)


def _spare_unread_tokens(body: nn.Module) -> None:
    """Where only the class token is read, the last block's MLP need not work on the others."""
    if type(body) is VisionTransformer and body.global_pool == "token":
        *_, last = body.blocks.children()
        if type(last) is Block:
            last.norm2.register_forward_pre_hook(lambda _, given: given[0][:, :1])
