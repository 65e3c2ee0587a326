"""A trained network's confusion matrix on the target."""

import numpy as np

from mldan.models.network import Network
from mldan.records.schema import ConfusionResult
from mldan.train.compute import Compute
from mldan.train.inputs import Inputs
from mldan.train.predict import predict


def confusion_matrix(
    network: Network, inputs: Inputs, labels: np.ndarray, classes: list[str], compute: Compute
) -> ConfusionResult:
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (labels, predict(network, inputs, compute).logits.argmax(1).cpu().numpy()), 1)
    return ConfusionResult(classes=classes, counts=counts.tolist())
