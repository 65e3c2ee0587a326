"""Whether a method's loss comes from unequal class shares: train it with the source's shares too.

    python benchmarks/class_shares.py pacs A+C+S-P dann jan [--backbone NAME]

The target's labels draw the resampled images, so this is a diagnosis and never a result.
"""

import argparse
from dataclasses import replace

import numpy as np

from mldan.evaluate.scoring import accuracy
from mldan.methods.base import method_class
from mldan.plan.planner import Plan
from mldan.plan.runs import Run
from mldan.plan.study import load_study
from mldan.stages.chain import prepare
from mldan.train.inputs import Inputs
from mldan.train.loader import Loader
from mldan.train.loop import Trainer
from mldan.train.predict import predict


def with_the_sources_shares(loader: Loader, run: Run) -> float:
    """The accuracy on the whole target."""
    (problem, test), labels = loader.problem(run), loader.labels(run, "target")
    weights = (np.bincount(problem.labels) / np.bincount(labels))[labels]
    drawn = np.random.default_rng(0).choice(len(labels), len(labels), p=weights / weights.sum())
    problem = replace(problem, target=Inputs(problem.target.rows.cpu().numpy()[drawn], test.device))
    method, compute = method_class(run.method), loader.compute(run)
    trainer = Trainer(method, lambda: loader.encoder(run), problem, run.settings, run.seed, compute)
    trainer.advance(run.settings.steps)
    predicted = predict(trainer.network, test, compute).logits.argmax(1).cpu()
    return accuracy(predicted, loader.labels(run, "test"), "overall")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("task")
    parser.add_argument("methods", nargs="+")
    parser.add_argument("--backbone", default="resnet50")
    given = parser.parse_args()
    plan = Plan(load_study({"preset": "frozen"}))
    loader, changes = Loader(plan.study), {"validation_share": 0.1, "backbone": given.backbone}
    for method in given.methods:
        prepare(loader, run := plan.run(given.dataset, given.task, method, 0, changes))
        print(f"{method}: {with_the_sources_shares(loader, run):.1f}", flush=True)


if __name__ == "__main__":
    main()
