"""A model as one ONNX file, which takes bytes and carries its class names."""

import json
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import torch

from mldan.adapt.model import Model
from mldan.errors import UserError
from mldan.files import atomic


def export_onnx(model: Model, file: Path) -> None:
    if not find_spec("onnxscript"):
        raise UserError("Exporting needs more packages: pip install onnx onnxscript")
    recipe = model.description.backbone
    if sum(tensor.nbytes for tensor in model.state_dict().values()) >= 2**31:
        raise UserError(f"{recipe.name} is larger than the 2 GB that one ONNX file can hold.")
    # With one image the exporter would fix the batch size.
    example = torch.zeros(2, recipe.size, recipe.size, 3, dtype=torch.uint8)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                model.cpu().eval(),
                (example,),
                input_names=["pixels"],
                output_names=["probabilities"],
                dynamic_shapes=({0: "batch"},),
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise UserError(f"torch cannot export {recipe.name} to ONNX: {cause}") from None
    assert program is not None
    program.model.metadata_props["classes"] = json.dumps(model.classes)
    with atomic(file) as scratch:
        scratch.write_bytes(program.model_proto.SerializeToString())
