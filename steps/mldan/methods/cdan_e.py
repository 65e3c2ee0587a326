"""CDAN+E (Long et al., 2018): CDAN, in which the surely predicted images count most."""

import torch
from torch import Tensor
from torch.nn import functional as F

from mldan.methods.cdan import CDAN
from mldan.methods.losses import sureness


def weighted_domain_loss(domain_logits: Tensor, class_logits: Tensor) -> Tensor:
    """`domain_loss`, with each row weighted by how sure its prediction is."""
    source, target = domain_logits.float().flatten().chunk(2)
    weights = sureness(class_logits)
    return (weights * F.softplus(torch.cat([-source, target]))).sum() / weights.sum()


class CDANE(CDAN):
    def domain_term(self, domain_logits: Tensor, class_logits: Tensor) -> Tensor:
        return weighted_domain_loss(domain_logits, class_logits)
