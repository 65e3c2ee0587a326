"""Fetching pretrained weights, and refusing a file that is not what it should be."""

from pathlib import Path
from typing import TYPE_CHECKING

from mldan.checksums import file_digest
from mldan.errors import UserError
from mldan.plan.pretrained import PINS
from mldan.plan.study import Study

if TYPE_CHECKING:
    from torch import Tensor


def weights_file(study: Study, backbone: str) -> Path:
    if given := study.weights.get(backbone):
        return given
    from huggingface_hub import hf_hub_download

    pin = PINS[backbone]
    try:
        path = Path(hf_hub_download(pin.repository, "model.safetensors", revision=pin.revision))
    except OSError as error:
        raise UserError(
            f"could not download {pin.repository} from huggingface.co ({type(error).__name__}). "
            f'Get its model.safetensors and add: --config weights="{{{backbone}: FILE}}"'
        ) from None
    if file_digest(path) != pin.sha256:
        raise UserError(f"{path} fails its checksum. Delete {path.resolve()} and try again.")
    return path


def load_weights(study: Study, backbone: str) -> dict[str, "Tensor"]:
    # Imported here, so that the job which only downloads starts at once.
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    path = weights_file(study, backbone)
    try:
        return load_file(path)
    except SafetensorError as error:
        raise UserError(
            f"{path} is not a whole safetensors file ({error}). Pickled weights (.pth, .bin) are "
            "never opened, because they can run code."
        ) from None
