"""DINOv2-small's features of image files: ours, and as timm's and ONNX Runtime's docs get them."""

from collections.abc import Callable, Iterator
from pathlib import Path

import onnxruntime
import timm
import torch
from PIL import Image

from mldan.adapt.backbone import find
from mldan.images.check import check
from mldan.plan.settings import TrainSettings
from mldan.train.device import choose_compute

NAME, SIZE, BATCH = "vit_small_patch14_dinov2.lvd142m", 224, 16


def extractors(files: list[Path], scratch: Path) -> dict[str, Callable[[], object]]:
    model = timm.create_model(NAME, pretrained=True, num_classes=0, img_size=SIZE).eval()
    config = timm.data.resolve_model_data_config(model) | {"input_size": (3, SIZE, SIZE)}
    transform = timm.data.create_transform(**config)

    def batches() -> Iterator[torch.Tensor]:
        for first in range(0, len(files), BATCH):
            part = files[first : first + BATCH]
            yield torch.stack([transform(Image.open(file).convert("RGB")) for file in part])

    torch.onnx.export(model, (next(batches()),), scratch / "model.onnx", verbose=False)
    session = onnxruntime.InferenceSession(scratch / "model.onnx")
    name = session.get_inputs()[0].name
    ours, compute = find(NAME, SIZE, None), choose_compute("cpu", TrainSettings())
    trunk, pictures = ours.encoder(), check(files, False).pictures(files)
    return {
        "timm": torch.inference_mode()(lambda: [model(batch) for batch in batches()]),
        "ONNX Runtime": lambda: [session.run(None, {name: each.numpy()}) for each in batches()],
        "ours": lambda: list(ours.recipe.features(trunk, pictures, compute)),
    }
