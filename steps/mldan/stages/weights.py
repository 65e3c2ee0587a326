"""Stage `weights`: a backbone's pinned download, or the user's own file."""

from mldan.files import file_digest, link, remembered
from mldan.models.weights import download_weights, weights_path
from mldan.plan.pretrained import PINS, weights_digest
from mldan.plan.study import Study


def fetch_weights(study: Study, backbone: str) -> None:
    path = weights_path(study, backbone)
    note = study.cache_dir / "checked" / path.name
    found = path.exists() and remembered(note, [path], lambda: file_digest(path))
    if found != weights_digest(study, backbone):
        advice = f'Get that file and add: --config weights="{{{backbone}: FILE}}"'
        given = study.weights.get(backbone)
        link(path, given or download_weights(PINS[backbone].repository, advice))
