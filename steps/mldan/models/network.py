"""The part of every method that predicts: an encoder, a neck and a head."""

from typing import Self

from torch import Tensor, nn


class Encoder(nn.Module):
    """The feature extractor F: a whole backbone, or an adapter over a frozen one's features."""

    def __init__(self, body: nn.Module, width: int) -> None:
        super().__init__()
        self.body = body
        self.width = width
        self.keeps_statistics = False

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.keeps_statistics:
            for norm in (m for m in self.modules() if isinstance(m, nn.BatchNorm2d)):
                norm.eval()
        return self

    def forward(self, inputs: Tensor) -> Tensor:
        return self.body(inputs)


class Network(nn.Module):
    def __init__(self, encoder: Encoder, neck: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder
        self.neck = neck
        self.head = head

    def features(self, inputs: Tensor) -> Tensor:
        return self.neck(self.encoder(inputs))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.head(self.features(inputs))
