"""Where the preparing steps' results lie. A path changes with all that its content depends on."""

from pathlib import Path

from mldan.plan import code
from mldan.plan.runs import Run
from mldan.plan.study import Study
from mldan.store.manifest import digest_on_disk

VERSION = 1


def check_path(study: Study, run: Run) -> Path:
    key = code.short_hash([VERSION, run.pretrained, code.digest("mldan.models.check")])
    return study.cache_dir / "checks" / f"{run.settings.backbone}-{run.dataset}-{key}.json"


def features_key(run: Run) -> str:
    made_by = code.digest("mldan.train.inputs", "mldan.models.resnets", "mldan.data.pixels")
    settings = run.settings.model_dump(include={"backbone", "resize", "crop", "precision"})
    return code.short_hash([VERSION, settings, run.pretrained, made_by])


def features_path(study: Study, run: Run, domain: str, split: str) -> Path:
    data = code.short_hash(digest_on_disk(study, run.dataset, [domain]))
    name = f"{domain}-{split}-{data}-{features_key(run)}.float16"
    return study.cache_dir / "features" / run.dataset / name
