"""A study's finished run as a model that `predict` and `export` take."""

from mldan.adapt.backbone import Recipe
from mldan.adapt.model import Description, Model, above_backbone
from mldan.datasets import arrays
from mldan.models.backbones import build_backbone
from mldan.plan.runs import Run
from mldan.plan.study import Study
from mldan.stages.chain import prepare
from mldan.stages.evaluate import trained_network
from mldan.train.inputs import View
from mldan.train.loader import Loader
from mldan.train.lookup import layers_of


def model_of(study: Study, run: Run) -> Model:
    """It has no judge: nothing in a run estimates its accuracy without target labels."""
    loader, settings, view = Loader(study), run.settings, View.of(run.settings)
    prepare(loader, run)
    network = trained_network(loader, run)
    if settings.frozen:
        trunk, top = build_backbone(settings.backbone, view.crop, loader.weights(run)), network
    else:
        trunk, top = network.encoder, above_backbone(network)
    seen_as = {"size": settings.resize, **view._asdict()}
    recipe = {"name": settings.backbone, "pretrained_sha256": run.pretrained or "", **seen_as}
    description = {
        "classes": arrays.classes(study, run.dataset),
        "backbone": Recipe.model_validate(recipe),
        "precision": loader.compute(run).precision,
        "method": run.method,
        "layers_of": layers_of(run.method),
        "settings": settings.model_dump(mode="json"),
    }
    return Model(Description.model_validate(description), trunk, top).cpu().eval()
