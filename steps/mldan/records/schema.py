"""What is stored of a run and of an evaluation. Accuracies are in percent."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from mldan.errors import UserError
from mldan.files import write_text


class Provenance(BaseModel):
    commit: str | None
    versions: dict[str, str]
    device: str
    precision: str
    threads: int
    seconds: float
    finished: datetime
    # On a GPU, the digest of the code that acts only there. Empty in records of mldan 0.1.
    gpu_code: str = ""

    @property
    def on_gpu(self) -> bool:
        return not self.device.upper().startswith("CPU")


class Digests(BaseModel):
    settings: str
    code: str
    data: str
    pretrained: str | None
    checkpoint: str | None = None


class ScoredStep(BaseModel):
    """The model at one step: its target accuracy, and the scores that need no target labels."""

    step: int
    accuracy: float
    source_validation: float | None
    information: float
    bnm: float
    class_ami: float


class Confusion(BaseModel):
    true: str
    predicted: str
    count: int
    # The first such target image, in the order of the images' content hashes.
    example: int


class Divergence(BaseModel):
    step: int
    term: str


class Scores(BaseModel):
    """`accuracy` is the last step's, in the benchmark's own metric."""

    accuracy: float | None = None
    overall_accuracy: float | None = None
    mean_class_accuracy: float | None = None
    # The last step again, with batch-norm statistics estimated on the unlabelled target.
    target_batch_norm_accuracy: float | None = None
    class_accuracy: dict[str, float] = {}
    confusions: list[Confusion] = []
    history: list[ScoredStep] = []


class RunRecord(Scores):
    version: Literal[1] = 1
    preset: str
    dataset: str
    task: str
    method: str
    seed: int
    metric: str
    settings: dict[str, Any]
    digests: Digests
    provenance: Provenance
    seconds_per_step: float
    divergence: Divergence | None = None
    # Each term's mean between one step of `history` and the next; None while it is not in use.
    losses: dict[str, list[float | None]] = {}
    # What the method reports of itself at each step of `history`.
    traces: list[dict[str, Any]] = []


class NoiseLevel(BaseModel):
    level: float
    accuracy: float
    random_noise_accuracy: float


class NoiseResult(BaseModel):
    images: int
    levels: list[NoiseLevel]


class Neighbour(BaseModel):
    index: int
    label: str
    distance: float


class DistanceResult(BaseModel):
    """Cosine distances on the target, for an anchor of class `label` mistaken for `confused`."""

    label: str
    confused: str
    anchor: int
    farthest_positive: Neighbour
    nearest_negative: Neighbour
    anchors: int
    mean_farthest_positive: float
    mean_nearest_negative: float


class EmbeddingResult(BaseModel):
    """A t-SNE of a sample of both domains, and the affinities within one small batch of it."""

    points: list[tuple[float, float]]
    labels: list[int]
    is_target: list[bool]
    affinity: list[list[int]]
    # What `labels` number. Empty in records of mldan 0.1.
    classes: list[str] = []


class ConfusionResult(BaseModel):
    """For each true class of the target, how many images were given each class."""

    classes: list[str]
    counts: list[list[int]]


class EvaluationRecord(BaseModel):
    version: Literal[1] = 1
    run: str
    settings: dict[str, Any]
    code: str
    provenance: Provenance
    noise: NoiseResult | None = None
    distance: DistanceResult | None = None
    embedding: EmbeddingResult | None = None
    confusion: ConfusionResult | None = None


def read_record[Record: (RunRecord, EvaluationRecord)](model: type[Record], path: Path) -> Record:
    try:
        return model.model_validate_json(path.read_bytes())
    except ValidationError as error:
        if any(problem["loc"] == ("version",) for problem in error.errors()):
            raise UserError(f"{path} was written by a newer mldan. Upgrade to read it.") from None
        cause = error.errors()[0]["msg"]
        raise UserError(
            f"{path} is damaged ({cause}). Restore it, or delete it to redo it."
        ) from None


def write_record(record: BaseModel, path: Path) -> None:
    write_text(path, record.model_dump_json() + "\n")


def outcome(record: RunRecord) -> str:
    if record.divergence:
        return f"diverged at step {record.divergence.step}, in '{record.divergence.term}'"
    return (
        f"{record.accuracy:.2f}% in {record.provenance.seconds:.0f} s "
        f"({record.seconds_per_step:.3g} s a step)"
    )
