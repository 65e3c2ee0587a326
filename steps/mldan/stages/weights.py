"""Stage `weights`: a backbone's pinned download, or the user's own file."""

from mldan.files import file_digest, link
from mldan.models.weights import download_weights, weights_path
from mldan.plan.pretrained import PINS, weights_digest
from mldan.plan.study import Study


def fetch_weights(study: Study, backbone: str) -> None:
    path = weights_path(study, backbone)
    if path.exists() and file_digest(path) == weights_digest(study, backbone):
        return
    advice = f'Get that file and add: --config weights="{{{backbone}: FILE}}"'
    link(path, study.weights.get(backbone) or download_weights(PINS[backbone].repository, advice))
