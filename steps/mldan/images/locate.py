"""From the names in a label file to files, whichever machine or tool wrote the names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from mldan.console import some
from mldan.errors import UserError
from mldan.images.find import files_apart_from, is_image
from mldan.images.spelling import Advice, label_key


def locate(
    names: Sequence[str], file: Path, root: Path | None, others: Sequence[Path], advice: Advice
) -> list[Path]:
    """Paths start at `root`, the file's folder or the current one. Failing that, their endings
    are looked for below `root` or the file's folder, outside `others`."""
    names = [name.replace("\\", "/") for name in names]
    starts = [start for start in (root, file.parent, Path()) if start]
    plain = max(([_spelled(start, name) for name in names] for start in starts), key=_found)
    if _found(plain):
        return plain
    searched = root or file.parent
    index = _Index(searched, others)
    matches = [index.matches(name, anywhere=bool(root)) for name in names]
    if not any(matches):
        raise UserError(
            f"None of the images in {file} exists, such as {names[0]}, nor lies below {searched}. "
            f"Name the folder that holds them with {advice('images', 'FOLDER')}."
        )
    # Train and test folders may number their images alike, while only one has every name.
    folders = set.intersection(*({path.parent for path in each} for each in matches if each))
    if len(folders) == 1:
        matches = [[path for path in each if path.parent in folders] for each in matches]
    for name, each in zip(names, matches, strict=True):
        if len(each) > 1:
            narrower = len({path.parent for path in each}) > 1
            fix = f"Choose a folder, as in {advice('images', each[0].parent)}."
            raise UserError(
                f"In {file}, '{name}' could be any of {some(map(str, each))}. "
                + (fix if narrower else "Give each name its suffix.")
            )
    return [each[0] if each else searched / name for name, each in zip(names, matches, strict=True)]


def _found(paths: Sequence[Path]) -> int:
    return sum(is_image(path.name) and path.is_file() for path in paths)


def _spelled(root: Path, name: str) -> Path:
    spellings = (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
    return next((root / each for each in spellings if (root / each).exists()), root / name)


def _key(name: str) -> str:
    """A spreadsheet makes 7 of the id 007."""
    return label_key(unicodedata.normalize("NFC", name))


class _Index:
    def __init__(self, folder: Path, others: Sequence[Path]) -> None:
        self._files: dict[str, list[Path]] = defaultdict(list)
        for path in files_apart_from(folder, others):
            if is_image(path.name):
                for key in {_key(path.name), _key(path.stem)}:
                    self._files[key].append(path)

    def matches(self, name: str, anywhere: bool) -> list[Path]:
        """The files of that name, with or without its suffix, whose folders agree best."""
        for spelling in (name, unquote(name)):
            *folders, last = PurePosixPath(spelling).parts or [""]
            if found := self._files.get(_key(last)):
                break
        else:
            return []

        def agreement(path: Path) -> int:
            pairs = zip(reversed(folders), reversed(path.parent.parts), strict=False)
            return next((n for n, (a, b) in enumerate(pairs) if a != b), len(folders))

        spelled_so = {path.parent for path in found if last in (path.name, path.stem)}
        found = [p for p in found if p.parent not in spelled_so or last in (p.name, p.stem)]
        best = max(map(agreement, found))
        # `train/1.png` is not `test/1.png`. Another machine's folders say nothing.
        elsewhere = folders and not best and not re.match(r"/|\w+:", name)
        return [p for p in found if agreement(p) == best] if anywhere or not elsewhere else []
