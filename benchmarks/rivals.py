"""DANN as others run it: the same ResNet-50, heads, batch and JPEG files as ours."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, RandomSampler
from torchvision import transforms

from mldan.models.layers import dense, discriminator, reverse_gradient

BATCH, CLASSES = 32, 31
SGD = {"lr": 0.001, "momentum": 0.9, "nesterov": True, "weight_decay": 1e-3}
Step = Callable[[], Any]


def batches(folder: Path, device: torch.device) -> Iterator[tuple[Tensor, Tensor]]:
    """Worker processes decode and augment. They never restart, which spares the rivals a wait."""
    steps = [transforms.Resize((256, 256)), transforms.RandomResizedCrop(224)]
    steps += [transforms.RandomHorizontalFlip(), transforms.ToTensor()]
    steps += [transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))]
    images = torchvision.datasets.ImageFolder(folder, transforms.Compose(steps))
    on_gpu = device.type == "cuda"
    endless = RandomSampler(images, num_samples=10**6)
    loader = DataLoader(
        images,
        BATCH,
        sampler=endless,
        num_workers=8 if on_gpu else 2,
        pin_memory=on_gpu,
        multiprocessing_context="fork",
    )
    return ((inputs.to(device), labels.to(device)) for inputs, labels in loader)


def parts(device: torch.device) -> nn.ModuleList:
    torch.backends.cudnn.benchmark = True
    backbone = torchvision.models.resnet50()
    backbone.fc = dense(2048, 256, norm=True)
    heads = [nn.Linear(256, CLASSES), discriminator(256, 1024, norm=True)]
    return nn.ModuleList([backbone, *heads]).to(device)


def plain(folder: Path, device: torch.device) -> Step:
    source, target = batches(folder / "A", device), batches(folder / "W", device)
    features, classifier, critic = model = parts(device)
    optimiser = torch.optim.SGD(model.parameters(), **SGD)
    is_source = (torch.arange(2 * BATCH, device=device) < BATCH).float()[:, None]
    strength = torch.tensor(0.1, device=device)

    def step() -> float:
        (inputs, labels), (unlabelled, _) = next(source), next(target)
        both = features(torch.cat([inputs, unlabelled]))
        loss = F.cross_entropy(classifier(both[:BATCH]), labels)
        loss += F.binary_cross_entropy_with_logits(
            critic(reverse_gradient(both, strength)), is_source
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss.item()

    return step


def skada(folder: Path, device: torch.device) -> Step:
    from skada.deep import DANN

    source, target = batches(folder / "A", device), batches(folder / "W", device)
    features, classifier, critic = parts(device)

    class Classifier(nn.Sequential):
        def forward(self, X: Tensor, sample_weight: Any = None) -> Tensor:
            return super().forward(X)

    model = DANN(
        Classifier(features, classifier),
        layer_name="0",
        domain_classifier=Critic(critic, nn.Sigmoid(), nn.Flatten(0)),
        device=device,
        optimizer=torch.optim.SGD,
        **{f"optimizer__{key}": value for key, value in SGD.items()},
    ).initialize()
    domains = torch.tensor([1] * BATCH + [-1] * BATCH)

    def step() -> Any:
        (inputs, labels), (unlabelled, _) = next(source), next(target)
        batch = {
            "X": torch.cat([inputs, unlabelled]),
            "sample_domain": domains,
            "sample_idx": torch.arange(2 * BATCH),
        }
        return model.train_step((batch, torch.cat([labels, torch.full_like(labels, -1)])))

    return step


class Critic(nn.Sequential):
    def forward(self, features: Tensor, sample_weight: Any = None) -> Tensor:
        return super().forward(reverse_gradient(features, features.new_tensor(0.1)))


RIVALS = {"plain": plain, "skada": skada}
