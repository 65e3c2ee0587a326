"""Fetching pretrained weights, and refusing a file that is not what it should be."""

from pathlib import Path
from typing import TYPE_CHECKING

from mldan.errors import UserError
from mldan.files import file_digest
from mldan.plan.pretrained import PINS, weights_digest
from mldan.plan.study import Study

if TYPE_CHECKING:
    from torch import Tensor

FILE = "model.safetensors"


def download_weights(repository: str, advice: str, file: str = FILE) -> Path:
    """From huggingface.co, at its pin if it has one. A copy on this machine needs no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    pin = next((pin for pin in PINS.values() if pin.repository == repository), None)
    revision = pin.revision if pin else None
    kept = try_to_load_from_cache(repository, file, revision=revision)
    try:
        path = (
            kept if isinstance(kept, str) else hf_hub_download(repository, file, revision=revision)
        )
    except Exception as error:  # The hub's HTTP client has errors of its own, as for a proxy.
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}"
        raise UserError(
            f"could not download {file} of {repository} from huggingface.co ({cause}). {advice}"
        ) from None
    if pin and file_digest(Path(path)) != pin.sha256:
        raise UserError(f"{path} fails its checksum. Delete {Path(path).resolve()} and try again.")
    return Path(path)


def weights_path(study: Study, backbone: str) -> Path:
    """Where the `weights` stage puts them, as a link."""
    return (
        study.cache_dir
        / "weights"
        / f"{backbone}.{(weights_digest(study, backbone) or '')[:12]}.safetensors"
    )


def read_weights(path: Path, sha256: str | None) -> dict[str, "Tensor"]:
    # Imported here, so that the job which only downloads starts at once.
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    if file_digest(path) != sha256:
        raise UserError(f"{path.resolve()} has changed since it was checked. Delete {path}.")
    try:
        weights = load_file(path)
    except SafetensorError as error:
        raise UserError(
            f"{path.resolve()} is not a whole safetensors file ({error}). Pickled weights (.pth, "
            ".bin) are never opened, because they can run code."
        ) from None
    if not weights:
        raise UserError(f"{path.resolve()} holds no tensors.")
    return weights
