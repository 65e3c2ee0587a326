"""Where and in what precision a run computes."""

from dataclasses import dataclass

import torch
from torch import nn


@dataclass(frozen=True)
class Compute:
    device: torch.device
    bf16: bool
    # Replay each step from a recording, and compile the encoder. Neither changes the method.
    graphs: bool = False
    compile: bool = False

    def autocast(self) -> torch.autocast:
        # The weight cache goes stale after an update, and loses gradients after `no_grad`.
        return torch.autocast(self.device.type, torch.bfloat16, self.bf16, cache_enabled=False)

    def place[Module: nn.Module](self, module: Module) -> Module:
        return module.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def precision(self) -> str:
        return "bf16" if self.bf16 else "fp32"
