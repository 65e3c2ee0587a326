"""The commands for a user's own images: `adapt`, `predict` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mldan.adapt.options import DEFAULT_METHOD, MODEL_FILE, Device, Options
from mldan.adapt.outputs import claim_file
from mldan.cli.options import Changes, Overwrite, assignments
from mldan.errors import UserError

if TYPE_CHECKING:
    from mldan.plan.layout import Layout

ModelFolder = Annotated[
    Path, typer.Argument(metavar="DIR", help="A folder that `adapt` or `train --out` wrote.")
]
SkipUnreadable = Annotated[
    bool, typer.Option("--skip-unreadable", help="List unusable images, and go on without them.")
]
LabelsAs = Annotated[
    list[str] | None,
    typer.Option(
        metavar="OPTION=VALUE", help="For --labels, such as label-column=2. May be repeated."
    ),
]
DeviceChoice = Annotated[Device, typer.Option(help="auto takes a GPU if there is one.")]


def adapt(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE...",
            help="Labelled images: class folders, a `path label` list or a CSV.",
        ),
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
    train_labels: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Target labels to learn from, such as to-label.csv filled in. May be repeated.",
        ),
    ] = None,
    unknown: Annotated[
        bool, typer.Option("--unknown", help="Label an image of no source class `unknown`.")
    ] = False,
    ask: Annotated[
        int, typer.Option(min=0, max=1000, metavar="N", help="The rows of to-label.csv.")
    ] = Options.ask,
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
    labels_as: LabelsAs = None,
    backbone: Annotated[
        str, typer.Option(help="Any timm model, or several joined by +.")
    ] = Options.backbone,
    weights: Annotated[
        Path | None, typer.Option(help="The backbone's safetensors file, instead of a download.")
    ] = None,
    size: Annotated[
        int | None, typer.Option(help="Input size in pixels. By default the backbone's, up to 224.")
    ] = None,
    flips: Annotated[
        bool,
        typer.Option("--flips", help="Average the features of each image and its mirror image."),
    ] = False,
    finetune: Annotated[
        bool, typer.Option("--finetune", help="Train the backbone too. For a GPU.")
    ] = False,
    changes: Changes = None,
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
    shared = labels in sources or all(source.is_dir() for source in sources)
    layouts = parse(Layout, chosen, "Options"), _layout(labels_as, columns if shared else {})

    from mldan.adapt import pipeline

    options = Options(
        method=method,
        backbone=backbone,
        weights=weights,
        size=size,
        flips=flips,
        finetune=finetune,
        settings=assignments(changes),
        seed=seed,
        device=device,
        cache=cache,
        skip_unreadable=skip_unreadable,
        train_labels=train_labels or (),
        unknown=unknown,
        ask=ask,
        layout=layouts[0],
        labels_layout=layouts[1],
    )
    pipeline.adapt(sources, target, out, options, labels=labels, overwrite=overwrite)


def predict(
    folder: ModelFolder,
    images: Annotated[Path, typer.Argument(help="An image, or any tree of images.")],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="For the predictions.")],
    labels: Annotated[Path | None, typer.Option(help="Their labels, to score the model.")] = None,
    labels_as: LabelsAs = None,
    device: DeviceChoice = Options.device,
    skip_unreadable: SkipUnreadable = False,
    overwrite: Overwrite = False,
) -> None:
    """Label images with an adapted model, and tell whether they have drifted."""
    claim_file(out, overwrite, [folder, folder / MODEL_FILE, labels])
    if labels and not labels.exists():
        raise UserError(f"{labels} does not exist.")
    layout = _layout(labels_as, {})

    from mldan.adapt.batches import about, scored
    from mldan.adapt.model import load
    from mldan.adapt.predictions import as_csv
    from mldan.console import say
    from mldan.files import write_text

    model = load(folder)
    batch = model.examine(images, device=device, skip_unreadable=skip_unreadable)
    scores = scored(model, batch, images, labels, layout) if labels else []
    write_text(out, as_csv(batch.predictions))
    say(
        "\n".join(
            [*about(batch), *scores, f"Wrote {len(batch.predictions):,} prediction(s) to {out}"]
        )
    )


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


def _layout(pairs: list[str] | None, columns: dict[str, str | None]) -> "Layout":
    from mldan.plan.layout import Layout
    from mldan.plan.strict import parse

    given = {
        key.replace("-", "_"): value for key, _, value in (p.partition("=") for p in pairs or [])
    }
    return parse(Layout, columns | given, "--labels-as")
