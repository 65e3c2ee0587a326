"""The commands for a user's own images: `adapt`, `predict` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from mldan.adapt.options import DEFAULT_METHOD, MODEL_FILE, Device, Options
from mldan.adapt.outputs import claim_file
from mldan.cli.options import assignments

ModelFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `adapt` wrote.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what an earlier run wrote.")]
SkipUnreadable = Annotated[
    bool, typer.Option("--skip-unreadable", help="List unusable images, and go on without them.")
]
DeviceChoice = Annotated[Device, typer.Option(help="auto takes a GPU if there is one.")]


def adapt(
    source: Annotated[
        Path, typer.Argument(help="Labelled images: class folders, a `path label` list or a CSV.")
    ],
    target: Annotated[Path, typer.Argument(help="Any tree of images. Its names are never used.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For predictions, model and report.")],
    method: Annotated[
        str | None,
        typer.Option(
            help=f"Any method of the tables. By default {DEFAULT_METHOD}, or source-only if that "
            "shows signs of harm."
        ),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(help="The target's labels, in any form of SOURCE. Used only for scoring."),
    ] = None,
    path_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Its heading, or its number from 1.")
    ] = None,
    label_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Its heading, or its number from 1.")
    ] = None,
    images: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where the images of a label file lie.")
    ] = None,
    where: Annotated[
        str | None, typer.Option(metavar="COLUMN=VALUE", help="Read only these rows of SOURCE.")
    ] = None,
    class_level: Annotated[
        int | None,
        typer.Option(min=1, help="1 if SOURCE's folders are the classes, 2 if theirs are."),
    ] = None,
    labels_as: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OPTION=VALUE", help="One of the last five, for --labels. May be repeated."
        ),
    ] = None,
    backbone: Annotated[str, typer.Option(help="Any timm model.")] = Options.backbone,
    weights: Annotated[
        Path | None, typer.Option(help="The backbone's safetensors file, instead of a download.")
    ] = None,
    size: Annotated[
        int | None, typer.Option(help="Input size in pixels. By default the backbone's, up to 224.")
    ] = None,
    finetune: Annotated[
        bool, typer.Option("--finetune", help="Train the backbone too. For a GPU.")
    ] = False,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = Options.seed,
    device: DeviceChoice = Options.device,
    cache: Annotated[
        Path | None, typer.Option(help="Where features are kept. By default your cache folder.")
    ] = None,
    skip_unreadable: SkipUnreadable = False,
    overwrite: Overwrite = False,
) -> None:
    """Adapt a classifier from your labelled images to your unlabelled ones."""
    from mldan.plan.layout import Layout
    from mldan.plan.strict import parse

    columns = {"path_column": path_column, "label_column": label_column}
    chosen = {**columns, "images": images, "where": where, "class_level": class_level}
    # Columns that are named once serve the only label file that there is.
    of_labels: dict[str, object] = dict(columns) if source == labels or source.is_dir() else {}
    for pair in labels_as or []:
        key, _, value = pair.partition("=")
        of_labels[key.replace("-", "_")] = value
    layouts = parse(Layout, chosen, "Options"), parse(Layout, of_labels, "--labels-as")

    from mldan.adapt import pipeline

    options = Options(
        method=method,
        backbone=backbone,
        weights=weights,
        size=size,
        finetune=finetune,
        settings=assignments(changes),
        seed=seed,
        device=device,
        cache=cache,
        skip_unreadable=skip_unreadable,
        layout=layouts[0],
        labels_layout=layouts[1],
    )
    pipeline.adapt(source, target, out, options, labels=labels, overwrite=overwrite)


def predict(
    folder: ModelFolder,
    images: Annotated[Path, typer.Argument(help="An image, or any tree of images.")],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="For the predictions.")],
    device: DeviceChoice = Options.device,
    skip_unreadable: SkipUnreadable = False,
    overwrite: Overwrite = False,
) -> None:
    """Label images with an adapted model."""
    claim_file(out, overwrite, [folder, folder / MODEL_FILE])
    from mldan.adapt.model import load
    from mldan.adapt.predictions import as_csv
    from mldan.console import say
    from mldan.files import write_text

    predictions = load(folder).predict(images, device=device, skip_unreadable=skip_unreadable)
    write_text(out, as_csv(predictions))
    say(f"Wrote {len(predictions):,} prediction(s) to {out}")


def export(
    folder: ModelFolder,
    onnx: Annotated[Path, typer.Option(metavar="FILE", help="The ONNX file to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Export an adapted model to ONNX."""
    claim_file(onnx, overwrite, [folder, folder / MODEL_FILE])
    from mldan.adapt.model import load
    from mldan.console import say

    model = load(folder)
    model.export_onnx(onnx)
    size = model.description.backbone.size
    say(f"Wrote {onnx}: 'pixels', uint8 RGB of shape (N, {size}, {size}, 3), to 'probabilities'")
