"""Each image's class, from class folders or from a file of labels."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from mldan.console import say, some
from mldan.errors import UserError
from mldan.images.class_folders import labels_from_folders
from mldan.images.find import class_name, images_in, is_hidden, is_image
from mldan.images.label_columns import LabelTable
from mldan.images.locate import locate
from mldan.images.spelling import Advice, as_option, one_spelling
from mldan.plan.layout import Layout

MOST_CLASSES = 20_000
CLASSES_SHOWN = 100
OUR_FILES = ("predictions.csv", "to-label")
NO_CHOICES = Layout()


def read_labels(
    given: Path,
    layout: Layout = NO_CHOICES,
    advice: Advice = as_option,
    others: Sequence[Path] = (),
    partial: bool = False,
) -> dict[Path, str]:
    """`others` are folders of other images, which may lie among these. A `partial` file may have
    rows whose label is not filled in yet."""
    if given.is_file():
        table = LabelTable(given, layout, advice)
        if partial:
            table.body = list(filter(table.labelling(), table.body))
            if not table.body:
                raise UserError(f"{given} has no labels yet. Fill in its column `label`.")
        labels = _from_file(table, others)
    else:
        labels = _from_folder(given, layout, advice, others)
    labels = one_spelling(labels)
    if (count := len(set(labels.values()))) > MOST_CLASSES:
        raise UserError(f"{given} has {count:,} classes, more than the limit of {MOST_CLASSES:,}.")
    return labels


def class_counts(labels: Iterable[str]) -> str:
    counts = Counter(labels)
    return some((f"{name} ({count:,})" for name, count in counts.items()), CLASSES_SHOWN)


def _from_file(table: LabelTable, others: Sequence[Path]) -> dict[Path, str]:
    labelling, names = table.labelling(), [row.cell(table.path_column) for row in table.body]
    with_suffixes = any(map(is_image, names))
    found = []
    for row, name in zip(table.body, names, strict=True):
        # predictions.csv guards a label that a spreadsheet would run, and may come back corrected.
        label = class_name(re.sub(r"^'(?=[=+@-])", "", raw := labelling(row)))
        if not name or (with_suffixes and not is_image(name)):
            raise table.fault(row, f"'{name}' is not the path of an image.")
        if table.spaced and re.search(r"\s([/\\]|\w+:)", name):
            raise table.fault(row, f"'{name}' is not one path. Put the path first.")
        if not label:
            raise table.fault(row, f"{name} has no label.")
        if "\n" in raw or (label.count('"') % 2 and not re.search(r'\d"', label)):
            raise table.fault(row, f"the label of {name} has a stray quote. Remove it.")
        found.append(label)
    labels: dict[Path, str] = {}
    paths = locate(names, table.file, table.layout.images, others, table.advice)
    for row, path, label in zip(table.body, paths, found, strict=True):
        if (earlier := labels.setdefault(path, label)) != label:
            name = row.cell(table.path_column)
            raise table.fault(row, f"{name} is both '{earlier}' and '{label}'.")
    return labels


def _from_folder(
    folder: Path, layout: Layout, advice: Advice, others: Sequence[Path]
) -> dict[Path, str]:
    """A file of labels inside it is what the user means, unless class folders say otherwise."""
    images = images_in(folder, others)
    files = [] if layout.class_level else _label_files(folder, images)
    listed, headed = {}, {}
    for file in files:
        try:
            table = LabelTable(file, layout, advice)
            if file.name == "metadata.csv" and not (table.is_headed_label() or layout.label_column):
                continue
            labels, headed[file] = _from_file(table, others), table.is_headed_label()
        except UserError:
            if file.name == "metadata.csv" or layout != NO_CHOICES:
                raise
            continue  # Any other table.
        if labels.keys() & set(images):
            listed[file] = labels
    try:
        by_folder = labels_from_folders(folder, images, layout.class_level, advice)
    except UserError:
        if not listed:
            raise
        by_folder = {}
    if by_folder and not layout.label_column:  # Beside class folders, it may be a table of sizes.
        listed = {file: labels for file, labels in listed.items() if headed[file]}
    if by_folder and all(_agree(labels, by_folder) for labels in listed.values()):
        return by_folder
    if by_folder and any(file.name != "metadata.csv" for file in listed):
        raise UserError(
            f"The folders in {folder} ({some(set(by_folder.values()), 5)}) are not the classes "
            f"that {some(map(str, listed))} gives. Give that file in place of the folder or, for "
            "the folders, move it away."
        )
    merged = {path: label for labels in listed.values() for path, label in labels.items()}
    if any(merged[path] != label for labels in listed.values() for path, label in labels.items()):
        raise UserError(f"{some(map(str, listed))} disagree. Give one in place of {folder}.")
    unlisted = [str(image) for image in images if image not in merged]
    left_out = f" {len(unlisted)} image(s) have none: {some(unlisted)}" if unlisted else ""
    say(f"The labels are read from {some(map(str, listed))}.{left_out}")
    return merged


def _label_files(folder: Path, images: Sequence[Path]) -> list[Path]:
    """The tables in the folder, and in those directly inside it."""
    inside = {folder.joinpath(*image.relative_to(folder).parts[:-1][:1]) for image in images}
    tables = (
        file for place in sorted({folder, *inside}) for file in sorted(place.glob("*.[ct]sv"))
    )
    return [
        file for file in tables if not is_hidden(file.name) and not file.name.startswith(OUR_FILES)
    ]


def _agree(listed: dict[Path, str], by_folder: dict[Path, str]) -> bool:
    """Whether both group the images alike, under whatever names."""
    pairs = {(label, by_folder[path]) for path, label in listed.items() if path in by_folder}
    return len(pairs) == len(dict(pairs)) == len({folder for _, folder in pairs})
