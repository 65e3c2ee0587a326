"""`mldan check`: what every method must do. Each check gives what is wrong, or None."""

import contextlib
import io
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from mldan.console import some
from mldan.errors import UserError
from mldan.golden import toy
from mldan.methods.base import Update
from mldan.plan import code
from mldan.plan.own_methods import MethodError, mistake
from mldan.plan.runs import Run
from mldan.plan.settings import blaming, method_module, name_clashes, own_file, own_method_names
from mldan.plan.study import Study
from mldan.stages.chain import prepare
from mldan.stages.train import train
from mldan.train.clock import Clock
from mldan.train.compute import Compute
from mldan.train.feed import Feed
from mldan.train.loader import Loader
from mldan.train.loop import Diverged
from mldan.train.predict import predict
from mldan.train.resume import load_state, save_state

# What can read a benchmark's labels, or a score that was made with them.
KNOW_LABELS = ("mldan.datasets", "mldan.records", "mldan.train.loader", "mldan.stages")


def trains(method: str, **changes: Any) -> str | None:
    for bf16, images in ((False, 21), (True, 5)):
        compute = Compute(torch.device("cpu"), bf16)
        made = toy.trained(method, compute=compute, target_size=images, **changes)
        shape = tuple(predict(made.network, made.feed.target, compute).logits.shape)
        if shape != (images, toy.CLASSES):
            return f"its network gives shape {shape} for {images} images of {toy.CLASSES} classes."
    return None


def every_term_has_a_gradient(method: str, **changes: Any) -> str | None:
    made, moving = toy.trainer(method, **changes), set[str]()
    step, every = made.method.step, [p for p in made.method.parameters() if p.requires_grad]

    def watched(feed: Feed, clock: Clock) -> Iterator[Update]:
        for update in step(feed, clock):
            for name, term in update.terms.items():
                if term.requires_grad:
                    found = torch.autograd.grad(
                        term, update.parameters or every, retain_graph=True, allow_unused=True
                    )
                    moving.update(name for each in found if each is not None and each.any())
            yield update

    made.method.step = watched  # type: ignore[method-assign]
    made.advance(made.settings.steps)
    if idle := made.log.keys() - moving:
        return (
            f"no step gave a gradient to: {some(idle)}. Is it detached, or always zero? If a "
            "threshold or a weight switches it off on tiny data, change that with --set."
        )
    return None


def a_seed_repeats(method: str, **changes: Any) -> str | None:
    first, second, other = (toy.trained(method, seed=seed, **changes) for seed in (0, 0, 1))
    if not toy.same(first.method, second.method):
        return "two runs of one seed differ. Draw random numbers from torch's own generator only."
    if toy.same(first.network, other.network):
        return "two seeds give the same weights. Leave seeding to the trainer."
    return None


def resuming_is_exact(method: str, **changes: Any) -> str | None:
    unbroken = toy.trained(method, **changes)
    steps = unbroken.settings.steps
    for stop in (steps // 4, steps // 2 + 1):
        broken = toy.trainer(method, **changes)
        broken.advance(stop)
        with tempfile.TemporaryDirectory() as folder:
            save_state(broken, state := Path(folder, "state"), None)
            resumed = toy.trainer(method, **changes)
            load_state(resumed, state)
        resumed.advance(steps)
        if not (toy.same(resumed.method, unbroken.method) and toy.same(resumed.log, unbroken.log)):
            return (
                f"a run that is resumed at step {stop} differs from an unbroken one. Keep state in "
                "buffers, made with register_buffer in build_heads and changed in place."
            )
    return None


def no_use_of_target_labels(method: str, **changes: Any) -> str | None:
    imported = code.imports(method_module(method))
    if readers := [name for name in imported if name.startswith(KNOW_LABELS)]:
        return f"it imports {some(readers)}, which can read them. Use only what `feed` has."
    true, shuffled = (_weights(method, changes, shuffle) for shuffle in (False, True))
    return None if true == shuffled else "shuffling the target's labels changes its weights."


def _weights(method: str, changes: dict[str, Any], shuffle: bool) -> str | None:
    """Their checksum after a whole run, by the real way from image files."""
    lenet = {"backbone": "lenet", "frozen": False, "resize": 28, "crop": 28, "precision": "fp32"}
    run = Run("toy", "A-B", method, 0, toy.settings_of(method, **changes | lenet), None)
    with tempfile.TemporaryDirectory() as root, contextlib.redirect_stderr(io.StringIO()):
        for seed, name in enumerate("AB"):
            images, labels = toy.domain(18, seed)
            if shuffle and name == run.target:
                labels = np.random.default_rng(0).permutation(labels)
            for number, (image, label) in enumerate(zip(images, labels, strict=True)):
                (folder := Path(root, name, str(label))).mkdir(parents=True, exist_ok=True)
                Image.fromarray(image).save(folder / f"{number}.png")
        places = {f"{name}_dir": Path(root, name) for name in ("data", "cache", "results")}
        benchmarks = {"toy": {"domains": {name: Path(root, name) for name in "AB"}}}
        loader = Loader(Study.model_validate({"device": "cpu", "benchmarks": benchmarks, **places}))
        prepare(loader, run)
        record = train(loader, run, keep_weights=True)
    if record.divergence:
        raise Diverged(record.divergence.step, record.divergence.term)
    return record.digests.checkpoint


CHECKS: dict[str, Callable[..., str | None]] = {
    "it trains, also in bf16 and on a target smaller than a batch": trains,
    "every term has a gradient": every_term_has_a_gradient,
    "a seed repeats": a_seed_repeats,
    "resuming is exact": resuming_is_exact,
    "it makes no use of target labels": no_use_of_target_labels,
}


def check_methods(methods: Sequence[str], changes: dict[str, Any]) -> bool:
    """Prints a line for each check. Each builds on those before it, so none follows a failure."""
    clashes = name_clashes()
    if not (methods := methods or list(dict.fromkeys([*own_method_names(), *clashes]))):
        raise UserError("there is no method in a study's methods/ folder here. Name one to check.")
    torch.set_num_threads(1)
    passed = True
    for method in methods:
        for title, check in CHECKS.items():
            if problem := clashes.get(method) or _problem(check, method, changes):
                print(f"{method}: FAILED: {title}\n  {problem}")
                passed = False
                break
            print(f"{method}: ok: {title}")
    return passed


def _problem(check: Callable[..., str | None], method: str, changes: dict[str, Any]) -> object:
    try:
        with blaming(method, Diverged):
            problem = check(method, **changes)
    except MethodError as error:
        return error
    except Diverged as diverged:
        problem = f"it {diverged}."
    file = own_file(method)
    return mistake(file, problem) if file and problem else problem
