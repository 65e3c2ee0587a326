"""Dataset pictures. Their licences forbid passing them on, so they keep to one folder."""

import io
from collections.abc import Iterable

from mldan.datasets import manifest
from mldan.plan.study import Study
from mldan.report.tables.sheet import Picture
from mldan.report.writer import PartWriter

SIZE = 160


def write_pictures(study: Study, folder: PartWriter, pictures: Iterable[Picture]) -> None:
    for picture in pictures:
        if picture.domain in manifest.read(study, picture.dataset):
            folder.write(picture.file, _png(study, picture))


def _png(study: Study, picture: Picture) -> bytes:
    from PIL import Image

    from mldan.datasets import arrays

    pixels = arrays.picture(study, picture.dataset, picture.domain, "test", picture.index, SIZE)
    png = io.BytesIO()
    Image.fromarray(pixels).save(png, "PNG")
    return png.getvalue()
