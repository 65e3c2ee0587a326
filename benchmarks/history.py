"""What scoring a run's history adds to its training, in processor time within the same run.

    python benchmarks/history.py [DATASET/TASK/METHOD ...]

The default runs have the cheapest steps and the largest targets, which is the worst case.
"""

import sys
import time
from functools import partial

import torch

from mldan.evaluate.scoring import history_steps, observe
from mldan.methods.base import method_class
from mldan.plan.planner import Plan
from mldan.plan.study import load_study
from mldan.stages.chain import prepare
from mldan.train.device import choose_compute
from mldan.train.loader import Loader
from mldan.train.loop import Trainer

RUNS = (
    "office31/A-W/source-only",
    "office31/D-A/source-only",
    "office31/D-A/dann",
    "office31/D-A/ml-dan",
    "digits/U-M/source-only",
)


def main(names: list[str]) -> None:
    torch.set_num_threads(1)
    plan = Plan(load_study({"preset": "frozen"}))
    loader = Loader(plan.study)
    print("| Run | Steps scored | Training (s) | The history adds | The last step's score |")
    print("|---|---|---|---|---|")
    for name in names or RUNS:
        dataset, task, method = name.split("/")
        run = plan.run(dataset, task, method, 0, {"validation_share": 0.1})
        prepare(loader, run)
        problem, test = loader.problem(run)
        compute = choose_compute("cpu", run.settings)
        encoder = partial(loader.encoder, run)
        trainer = Trainer(method_class(method), encoder, problem, run.settings, 0, compute)
        observe(trainer, test)  # pays for the imports, which a run without a history needs too
        training, scoring = 0.0, []
        for step in history_steps(run.settings, len(test)):
            began = time.process_time()
            trainer.advance(step)
            trained = time.process_time()
            observe(trainer, test)
            training += trained - began
            scoring.append(time.process_time() - trained)
        earlier, last = sum(scoring[:-1]) / training, scoring[-1] / training
        print(f"| {name} | {len(scoring)} | {training:.1f} | {earlier:.1%} | {last:.1%} |")


if __name__ == "__main__":
    main(sys.argv[1:])
