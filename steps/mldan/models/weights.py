"""Fetching pretrained weights, and refusing a file that is not what it should be."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mldan.errors import UserError
from mldan.files import file_digest
from mldan.plan.pretrained import FILE, PINS, Pin, weights_digest
from mldan.plan.study import Study

if TYPE_CHECKING:
    from torch import Tensor


def download_weights(
    repository: str, advice: str, file: str = FILE, pin: Pin | None = None
) -> Path:
    """From huggingface.co, at its pin if it has one. A copy on this machine needs no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    pin = pin or next((pin for pin in PINS.values() if pin.repository == repository), None)
    revision = pin.revision if pin else None
    kept = try_to_load_from_cache(repository, file, revision=revision)
    with _asking_the_hub(repository, file, advice):
        path = (
            kept if isinstance(kept, str) else hf_hub_download(repository, file, revision=revision)
        )
    if pin and file_digest(Path(path)) != pin.sha256:
        raise UserError(f"{path} fails its checksum. Delete {Path(path).resolve()} and try again.")
    return Path(path)


def current_pin(repository: str, file: str, advice: str) -> Pin:
    """Of the copy on this machine or else of the hub's, which is not downloaded for this."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

    with _asking_the_hub(repository, file, advice):
        if isinstance(kept := try_to_load_from_cache(repository, file), str):
            revision, sha256 = Path(kept).parent.name, file_digest(Path(kept))
        else:
            about = get_hf_file_metadata(hf_hub_url(repository, file))
            revision, sha256 = about.commit_hash or "", about.etag or ""
        return Pin(repository=repository, file=file, revision=revision, sha256=sha256)


@contextmanager
def _asking_the_hub(repository: str, file: str, advice: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's HTTP client has errors of its own, as for a proxy.
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}"
        raise UserError(
            f"could not download {file} of {repository} from huggingface.co ({cause}). {advice}"
        ) from None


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
