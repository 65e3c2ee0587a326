"""Time a ResNet-50 training step on Office-31 A-W: ours beside the usual ways, in one run.

    python benchmarks/step.py [plain skada dann dann:fp32 ml-dan ...]

Each contender has a process of its own, so that none inherits another's memory or tuning. All
start from untrained weights, which cost the same as pretrained ones.
"""

import importlib.util
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import torch
from rivals import RIVALS

from mldan.datasets import manifest
from mldan.datasets.pack import open_pack
from mldan.methods.base import method_class
from mldan.plan.planner import Plan
from mldan.plan.settings import method_names
from mldan.plan.study import load_study
from mldan.stages.dataset import ensure
from mldan.train.device import choose_compute, choose_device, device_name, has_bf16
from mldan.train.loader import Loader
from mldan.train.loop import Trainer

ON_GPU = torch.cuda.is_available()
WARM_UP, STEPS_IN_A_SAMPLE, SAMPLES = (30, 20, 7) if ON_GPU else (1, 1, 3)
DANN_STEP_FLOP = 64 * 3 * 8.18e9


class Timing(NamedTuple):
    seconds: list[float]
    gigabytes: float
    over_backbone: float | None = None


class BackboneClock:
    """Adds up the time inside the ResNet's forward and backward passes. For the CPU only."""

    def __init__(self, method: torch.nn.Module) -> None:
        self.seconds = 0.0
        for name, module in method.named_modules():
            if name.endswith("encoder.body"):
                module.register_forward_pre_hook(self._start)
                module.register_forward_hook(self._leave)
                module.conv1.register_forward_hook(self._watch_first_layer)

    def _start(self, *_: Any) -> None:
        self.seconds -= time.perf_counter()

    def _stop(self, *_: Any) -> None:
        self.seconds += time.perf_counter()

    def _leave(self, module: Any, inputs: Any, output: torch.Tensor) -> None:
        self._stop()
        if output.grad_fn:
            output.grad_fn.register_prehook(self._start)

    def _watch_first_layer(self, module: Any, inputs: Any, output: torch.Tensor) -> None:
        if output.grad_fn:
            output.grad_fn.register_hook(self._stop)


def sample(take: Callable[[int], object], steps: int = STEPS_IN_A_SAMPLE) -> float:
    began = time.perf_counter()
    take(steps)
    if ON_GPU:
        torch.cuda.synchronize()
    return (time.perf_counter() - began) / steps


def peak_gigabytes() -> float:
    if ON_GPU:
        return torch.cuda.max_memory_reserved() / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def time_rival(name: str, folder: Path) -> Timing:
    step = RIVALS[name](folder, torch.device("cuda" if ON_GPU else "cpu"))

    def take(steps: int) -> None:
        for _ in range(steps):
            step()

    take(WARM_UP)
    return Timing([sample(take) for _ in range(SAMPLES)], peak_gigabytes())


def time_ours(name: str, folder: Path) -> Timing:
    method, _, precision = name.partition(":")
    plan = Plan(load_study({"preset": "paper"}))
    run = plan.run("office31", "A-W", method, 0, {"precision": precision or "auto"})
    loader, compute = Loader(plan.study), choose_compute("auto", run.settings)
    trainer = Trainer(
        method_class(method),
        lambda: loader.encoder(run, pretrained=False),
        loader.problem(run)[0],
        run.settings,
        run.seed,
        compute,
    )
    # Time a method's last phase, where all of its terms are on.
    trainer.done = run.settings.steps - 200
    trainer.clock.step.fill_(trainer.done)

    def take(steps: int) -> None:
        trainer.advance(trainer.done + steps)

    take(WARM_UP)
    clock = None if ON_GPU else BackboneClock(trainer.method)
    seconds = [sample(take) for _ in range(SAMPLES)]
    return Timing(seconds, peak_gigabytes(), sum(seconds) / clock.seconds if clock else None)


def matrix_rate() -> float:
    """The best rate of a large product, in the precision that we train in."""
    device = choose_device("auto")
    size, dtype = 8192 if ON_GPU else 3072, torch.bfloat16 if has_bf16(device) else torch.float32
    matrix = torch.randn(size, size, device=device, dtype=dtype)
    return 2 * size**3 / min(sample(lambda _: matrix @ matrix, 1) for _ in range(8))


def write_jpegs(folder: Path, domains: str = "AW") -> None:
    study = load_study()
    ensure(study, "office31", list(domains))
    for domain in domains:
        split = manifest.read(study, "office31")[domain].splits["train"]
        with open_pack(study, "office31", split) as pack:
            for index, label in enumerate(pack.labels):
                (folder / domain / str(label)).mkdir(parents=True, exist_ok=True)
                (folder / domain / str(label) / f"{index}.jpg").write_bytes(pack.read(index))


def main(names: list[str]) -> None:
    libraries = ["skada"] if importlib.util.find_spec("skada") else []
    names = names or list(
        dict.fromkeys(["plain", *libraries, "dann", "dann:fp32", *method_names()])
    )
    rate, machine = matrix_rate(), device_name(choose_device("auto"))
    print(f"{machine}, torch {torch.__version__}: {rate / 1e12:.2f} TFLOP/s")
    print(f"| Step | Median (s) | Range | Against {names[0]} | Over passes | GB | Of that rate |")
    print("|---|---|---|---|---|---|---|", flush=True)
    medians = []
    with tempfile.TemporaryDirectory() as folder:
        write_jpegs(Path(folder))
        for name in names:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                timer = time_rival if name in RIVALS else time_ours
                timing = process.submit(timer, name, Path(folder)).result()
            medians.append(statistics.median(timing.seconds))
            is_dann = name in RIVALS or name.partition(":")[0] == "dann"
            cells = [
                name,
                f"{medians[-1]:.3g}",
                f"{min(timing.seconds):.3g}-{max(timing.seconds):.3g}",
                f"{medians[0] / medians[-1]:.2f}x",
                f"{timing.over_backbone:.2f}x" if timing.over_backbone else "",
                f"{timing.gigabytes:.1f}",
                f"{DANN_STEP_FLOP / medians[-1] / rate:.0%}" if is_dann else "",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
