"""Made-up images, and archives of them."""

import io
import tarfile
import zipfile
import zlib

import numpy as np
from PIL import Image

CLASSES = ("back_pack", "bike", "mug")
FOLDERS = {"A": "amazon", "D": "dslr", "W": "webcam"}


def image(seed, kind="PNG", side=8):
    random = np.random.default_rng(zlib.crc32(str(seed).encode()))
    file = io.BytesIO()
    Image.fromarray(random.integers(256, size=(side, side, 3), dtype=np.uint8)).save(file, kind)
    return file.getvalue()


def office(pattern="{domain}/images/{label}/frame_{index}.png", codes="ADW"):
    """The files of a small Office-31: two images in each class."""
    return {
        pattern.format(domain=FOLDERS[code], label=label, index=index): image((code, label, index))
        for code in codes
        for label in CLASSES
        for index in range(2)
    }


def as_folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


def as_tar(path, files, mode="w:gz"):
    with tarfile.open(path, mode, **({"compresslevel": 1} if "gz" in mode else {})) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


def as_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def as_parquet(path, columns, names):
    """A table as Hugging Face writes it; `names` holds each class column's names."""
    import json

    import pyarrow
    from pyarrow.parquet import write_table

    features = {column: {"names": list(each)} for column, each in names.items()}
    files = [{"bytes": content, "path": None} for content in columns["image"]]
    table = pyarrow.table(columns | {"image": files})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    write_table(table.replace_schema_metadata(metadata), path)
    return path
