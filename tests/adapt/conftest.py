from dataclasses import replace

import pytest
import timm
import torch
from safetensors.torch import save_file

from adapt.drawn import draw_domain
from mldan.adapt import Options, adapt


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """Options for a tiny backbone whose random weights tell colours apart. It needs no network."""
    folder = tmp_path_factory.mktemp("backbone")
    torch.manual_seed(0)
    save_file(timm.create_model("test_vit").state_dict(), folder / "weights.safetensors")
    return Options(
        backbone="test_vit",
        weights=folder / "weights.safetensors",
        size=64,
        settings={"steps": 60},
        cache=folder / "cache",
    )


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    return draw_domain(tmp_path_factory.mktemp("source"), each=10, brightness=1.0)


@pytest.fixture(scope="session")
def target(tmp_path_factory):
    return draw_domain(tmp_path_factory.mktemp("target"), each=7, brightness=0.75)


@pytest.fixture(scope="session")
def adapted(source, target, small, tmp_path_factory):
    """The folder that one run wrote, and its result."""
    out = tmp_path_factory.mktemp("out")
    return out, adapt(source, target, out, replace(small, method="neighbours"))
