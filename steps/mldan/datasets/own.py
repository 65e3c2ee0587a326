"""A user's own benchmark: its domains as the shared reader finds them, each image once."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from mldan.console import class_mismatch, say
from mldan.datasets.layouts import Sample
from mldan.errors import UserError
from mldan.images.check import Picture, blanks, check, deep_values, scaled
from mldan.images.copies import Copies, copies_within, once_each, originals
from mldan.images.decode import FULL_SPAN, eight_bit, upright
from mldan.images.labels import NO_CHOICES, class_counts, read_labels
from mldan.images.spans import described, shared_spans
from mldan.images.spelling import one_spelling
from mldan.plan.study import Study


class OwnDomains:
    """A test split is read as one more domain, `A.test`, until it is stored."""

    def __init__(self, study: Study, name: str) -> None:
        self.name, self.places = name, study.benchmarks[name].places
        found = {code: labels_of(study, name, code) for code in self.places}
        spelled = one_spelling({(c, p): label for c in found for p, label in found[c].items()})
        self.labels = {code: {path: spelled[code, path] for path in found[code]} for code in found}
        self._refuse_unlike_classes(
            {code: set(each.values()) for code, each in self.labels.items()}
        )
        paths = list(dict.fromkeys(path for each in found.values() for path in each))
        checked = check(paths, False, study.cache_dir / "checked", fix="Repair or remove them.")
        self.pictures = {code: checked.pictures(list(found[code])) for code in found}
        for code, pictures in self.pictures.items():
            blanks(pictures, self.places[code])
        self.notes: list[object] = []
        self._leave_out_copies()
        codes = study.benchmarks[name].domains
        spans = shared_spans(deep_values(self.pictures[code]) for code in codes)
        for code, own in zip(codes, spans, strict=True):
            for part in self._splits(code).values():
                self.pictures[part] = scaled(self.pictures[part], own)
            self.notes += [f"{code}: {described(own)}"] if own else []

    def identities(self, code: str) -> Iterator[tuple[str, str, str]]:
        """What a domain's digest is taken of."""
        for split, picture, label in self._images(code):
            as_it_is = picture.span == FULL_SPAN
            digest = picture.digest if as_it_is else hashlib.sha256(_content(picture)).hexdigest()
            yield split, digest, label

    def samples(self, codes: list[str]) -> Iterator[Sample]:
        for part in (part for code in codes for part in self._splits(code).values()):
            labels = [self.labels[part][picture.path] for picture in self.pictures[part]]
            say(f"{self.name} {part}: {len(labels):,} images. Classes: {class_counts(labels)}")
        return (
            Sample(code, split, label, _content(picture))
            for code in codes
            for split, picture, label in self._images(code)
        )

    def _splits(self, code: str) -> dict[str, str]:
        parts = {"train": code, "test": f"{code}.test"}
        return {split: part for split, part in parts.items() if part in self.places}

    def _images(self, code: str) -> Iterator[tuple[str, Picture, str]]:
        for split, part in self._splits(code).items():
            yield from ((split, p, self.labels[part][p.path]) for p in self.pictures[part])

    def _leave_out_copies(self) -> None:
        """An image in two domains would be trained on and scored, so neither keeps it."""
        original = originals([picture for each in self.pictures.values() for picture in each])
        holders: dict[str, dict[str, Path]] = defaultdict(dict)
        for code, pictures in self.pictures.items():
            counted = once_each(pictures, original, self.labels[code])
            self.pictures[code] = counted.pictures
            self.notes += copies_within(f"domain {code}", counted)
            for picture in counted.pictures:
                holders[original[picture.digest]][code] = picture.path
        if shared := [list(files.values()) for files in holders.values() if len(files) > 1]:
            self.notes.append(Copies("image(s) are in several domains, and are left out", shared))
        for code, pictures in self.pictures.items():
            self.pictures[code] = [p for p in pictures if len(holders[original[p.digest]]) == 1]
            left = {self.labels[code][picture.path] for picture in self.pictures[code]}
            if lost := class_mismatch(left, set(self.labels[code].values())):
                raise UserError(
                    f"Benchmark {self.name}: without its copies, {self.places[code]} has {lost}.\n"
                    + "\n".join(map(str, self.notes))
                )

    def _refuse_unlike_classes(self, classes: dict[str, set[str]]) -> None:
        """Labels would shift between the domains."""
        first, expected = next(iter(classes.items()))
        for code, found in classes.items():
            if len(found) < 2:
                raise UserError(f"{self.places[code]} needs two classes or more, not {found}.")
            # A test split may lack a class.
            whole = found | expected if code.endswith(".test") else found
            if mismatch := class_mismatch(whole, expected):
                raise UserError(
                    f"Benchmark {self.name}: all domains need the same classes, but beside "
                    f"{self.places[first]}, {self.places[code]} has {mismatch}"
                )


def labels_of(study: Study, name: str, code: str) -> dict[Path, str]:
    benchmark = study.benchmarks[name]
    if not (place := benchmark.places[code]).exists():
        raise UserError(f"Benchmark {name}, domain {code}: {place} does not exist")
    layout = benchmark.layouts.get(code) or benchmark.layouts.get(
        code.partition(".")[0], NO_CHOICES
    )
    others = [other for other in benchmark.places.values() if other != place]
    return read_labels(place, layout, partial(_as_setting, name, code), others)


def _as_setting(name: str, code: str, field: str, value: object) -> str:
    return f"`layouts: {{{code}: {{{field}: {value}}}}}` under benchmarks.{name} in config.yaml"


def _content(picture: Picture) -> bytes:
    """A pack knows no spans, so an image that needs one is stored in 8 bits."""
    if picture.span == FULL_SPAN:
        return picture.path.read_bytes()
    file = io.BytesIO()
    eight_bit(upright(picture.path), picture.span).save(file, "PPM")
    return file.getvalue()
