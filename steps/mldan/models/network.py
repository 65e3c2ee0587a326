"""The part of every method that predicts: an encoder, a neck and a head."""

from torch import Tensor, nn


class Encoder(nn.Module):
    """The feature extractor F: a whole backbone, or an adapter over a frozen one's features."""

    def __init__(self, body: nn.Module, width: int) -> None:
        super().__init__()
        self.body = body
        self.width = width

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
