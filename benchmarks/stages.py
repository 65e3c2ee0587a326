"""Time the stages round training, on Office-31's Amazon images, at one size and at ten times it."""

import io
import time
from collections.abc import Callable

import numpy as np

from mldan.datasets import manifest
from mldan.datasets.pack import open_pack
from mldan.evaluate.noise import noise_test
from mldan.evaluate.scoring import observe
from mldan.images.decode import decode
from mldan.machine import in_threads
from mldan.methods.base import method_class
from mldan.plan.planner import Plan
from mldan.plan.study import load_study
from mldan.stages.chain import prepare
from mldan.train.device import choose_compute
from mldan.train.features import extract
from mldan.train.inputs import Images, Inputs, View
from mldan.train.loader import Loader
from mldan.train.loop import Trainer


def main() -> None:
    plan = Plan(load_study({"preset": "frozen"}))
    run, loader = plan.run("office31", "D-A", "dann", 0), Loader(plan.study)
    prepare(loader, run)
    compute, trunk = choose_compute("auto", run.settings), loader.trunk(run)
    problem, _ = loader.problem(run)
    method = method_class(run.method)
    trainer = Trainer(method, lambda: loader.encoder(run), problem, run.settings, 0, compute)
    trainer.advance(100)
    network = trainer.network.eval().requires_grad_(False)
    rows, labels = loader.images(run, "test").rows.cpu(), loader.labels(run, "test")
    features = loader.features(run, "A", "test")
    split = manifest.read(plan.study, "office31")["A"].splits["train"]

    view = View.of(run.settings)

    def images(count: int) -> Images:
        return Images(rows[:count].numpy(), compute.device, view)

    def decoding(count: int) -> object:
        with open_pack(plan.study, "office31", split) as pack:
            files = [io.BytesIO(pack.read(index)) for index in range(count)]
        return list(in_threads(lambda file: decode(file, 256), files))

    stages: dict[str, tuple[int, Callable[[int], object]]] = {
        "Decoding": (280, decoding),
        "ResNet-50 features": (
            24,
            lambda n: list(extract(trunk, view, rows[:n].numpy(), n, compute)),
        ),
        "Scoring, from features": (
            2800,
            lambda n: observe(trainer, Inputs(np.resize(features, (n, 2048)), compute.device)),
        ),
        "Noise test of one model": (
            4,
            lambda n: noise_test(
                trunk, [network], images(n), labels, "overall", plan.noise, compute
            ),
        ),
    }
    print("| Stage | Images | ms an image | At ten times as many |\n|---|---|---|---|")
    for name, (count, stage) in stages.items():
        each = []
        for size in (count, count, 10 * count):  # the first warms up
            began = time.perf_counter()
            stage(size)
            each.append(1000 * (time.perf_counter() - began) / size)
        print(f"| {name} | {count:,} | {each[1]:.3g} | {each[2]:.3g} |", flush=True)


if __name__ == "__main__":
    main()
