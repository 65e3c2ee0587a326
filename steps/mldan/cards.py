"""The machine's GPUs, and whether the installed torch can use them, without importing it."""

import os
import runpy
import shutil
import subprocess
from functools import cache
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

from mldan.console import say
from mldan.errors import UserError

# For each major version of CUDA, the oldest driver and compute capability that torch runs on.
NEEDS = {"13": (580, 7.5), "12": (525, 5.0)}
WHEELS = (
    "pip install --force-reinstall torch torchvision "
    "--index-url https://download.pytorch.org/whl/cu126"
)


def cards(device: str) -> tuple[str, ...]:
    """The GPUs that may be used, as CUDA_VISIBLE_DEVICES names them."""
    if device == "cpu":
        return ()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return tuple(_ask("index"))
    # Like CUDA, stop at the first entry that names no card, such as -1.
    names = (name.strip() for name in visible.split(","))
    return tuple(takewhile(lambda name: name.isdigit() or name.startswith(("GPU", "MIG")), names))


def why_unusable(device: str) -> str | None:
    wanted = cards(device)
    for line in _ask("index,driver_version,compute_cap,name") if wanted else ():
        number, driver, capability, name = line.split(", ", 3)
        if number not in wanted or not capability[0].isdigit():
            continue
        has, cuda = (int(driver.partition(".")[0]), float(capability)), _cuda_of_torch()

        def fits(major: str, has: tuple[int, float] = has) -> bool:
            return all(a >= b for a, b in zip(has, NEEDS.get(major, (0, 0)), strict=True))

        if cuda and fits(cuda.partition(".")[0]):
            continue
        build = f"for CUDA {cuda}" if cuda else "for the CPU alone"
        fix = f"Install one that can: {WHEELS}" if fits("12") else "No recent torch supports it."
        return (
            f"this torch is built {build}, and cannot use the {name} (driver {driver}, "
            f"compute capability {capability}). {fix}"
        )
    return None


def refuse_unusable_cards(device: str, instead: str = "--config device=cpu") -> None:
    if problem := why_unusable(device):
        raise UserError(f"{problem}\nOr do without the GPU: {instead}")


def usable_device(device: str) -> str:
    """For commands that are at home on a CPU: `auto` goes on there, and says why."""
    if device == "cuda":
        refuse_unusable_cards(device, "--device cpu")
    elif problem := why_unusable(device):
        say(f"Using the CPU, since {problem}")
        return "cpu"
    return device


@cache
def _ask(fields: str) -> list[str]:
    if not shutil.which("nvidia-smi"):
        return []
    command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]
    answer = subprocess.run(command, capture_output=True, text=True)
    return answer.stdout.splitlines() if answer.returncode == 0 else []


def _cuda_of_torch() -> str | None:
    torch = find_spec("torch")
    assert torch and torch.origin
    return runpy.run_path(str(Path(torch.origin).with_name("version.py")))["cuda"]
