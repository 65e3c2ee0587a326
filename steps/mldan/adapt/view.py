"""Both domains as the backbone sees them, for all that is worked out after training."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from mldan.methods.graph import MOST_COMPARED, Graph, purity, target_graph

NEIGHBOURS = 10


class View(NamedTuple):
    """Rows have unit length."""

    source: Tensor
    source_labels: Tensor
    target: Tensor
    # Source-only's probabilities for the target.
    baseline: Tensor
    graph: Graph
    purity: float

    @classmethod
    def of(
        cls, source: np.ndarray, labels: np.ndarray, target: np.ndarray, baseline: Tensor
    ) -> "View":
        rows, others = (
            F.normalize(torch.tensor(each, dtype=torch.float32)) for each in (source, target)
        )
        # Images are in the order of their digests, so the first are a random sample.
        classes, sample = torch.tensor(labels), slice(MOST_COMPARED)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            graph = target_graph(rows[sample], others, NEIGHBOURS, reach=math.inf)
        return cls(rows, classes, others, baseline, graph, purity(rows[sample], classes[sample]))
