"""Dataset pictures. Their licences forbid passing them on, so they keep to one folder."""

import io
from collections.abc import Iterable

from mldan.plan.study import Study
from mldan.report.folder import Folder
from mldan.report.sheet import Picture
from mldan.store import manifest

SIZE = 160


def write_pictures(study: Study, folder: Folder, pictures: Iterable[Picture]) -> None:
    """A file's name holds its data's digest, so one that exists is right."""
    for picture in pictures:
        if (folder.root / picture.file).exists():
            continue
        if picture.domain in manifest.read(study, picture.dataset) and (
            png := _png(study, picture)
        ):
            folder.write(picture.file, png)


def _png(study: Study, picture: Picture) -> bytes | None:
    from PIL import Image

    from mldan.data import cache

    pixels = cache.picture(study, picture.dataset, picture.domain, "test", picture.index, SIZE)
    if pixels is None:
        return None
    png = io.BytesIO()
    Image.fromarray(pixels).save(png, "PNG")
    return png.getvalue()
