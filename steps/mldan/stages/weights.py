"""Stage `weights`: a backbone's pinned download, or the user's own file."""

from mldan.console import say
from mldan.files import file_digest, link, remembered, write_text
from mldan.models.weights import current_pin, download_weights, weights_path
from mldan.plan.pretrained import own_weights_advice, pin_of, pin_path, weights_digest
from mldan.plan.study import Study


def pin_backbone(study: Study, backbone: str) -> None:
    """Check a new name with timm, and pin its weights unless the study has its own."""
    from mldan.models.timm_models import hub_file, timm_config  # Takes seconds.

    timm_config(backbone)
    if backbone not in study.weights:
        advice, path = own_weights_advice(backbone), pin_path(study, backbone)
        pin = current_pin(*hub_file(backbone, advice), advice)
        write_text(path, pin.model_dump_json(indent=1) + "\n")
        say(f"Pinned {backbone} to SHA-256 {pin.sha256[:12]}. Keep {path} with the records.")


def fetch_weights(study: Study, backbone: str) -> None:
    path = weights_path(study, backbone)
    note = study.cache_dir / "checked" / path.name
    found = path.exists() and remembered(note, [path], lambda: file_digest(path))
    if found == weights_digest(study, backbone):
        return
    if given := study.weights.get(backbone):
        link(path, given)
    elif pin := pin_of(study, backbone):
        link(path, download_weights(pin.repository, own_weights_advice(backbone), pin.file, pin))
