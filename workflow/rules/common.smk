"""Plans the call before any job starts, and holds the rules' input functions.

Content decides what is out of date, never a timestamp. So a job whose own work is done asks only for
those of its inputs that are done too, as `ancient` files: a clone with records and no data
downloads nothing.
"""

import math
import os
import shlex
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from snakemake.exceptions import WorkflowError

from mldan.cards import cards, refuse_unusable_cards
from mldan.console import say
from mldan.datasets.manifest import decoded_path
from mldan.datasets.prepare import verify_stored
from mldan.errors import plain_errors
from mldan.files import link
from mldan.machine import collect_garbage_rarely, cpu_count
from mldan.models.weights import weights_path
from mldan.plan.code import short_hash
from mldan.plan.planner import Plan, evaluations_of, runs_of
from mldan.plan.study import LOGS as LOG_FOLDER, config_dir, load_study
from mldan.plan.tables import WITH_THE_PAPERS_PAGE
from mldan.records.estimates import refuse_slow_cpu
from mldan.records.restore import restorable
from mldan.records.results import Results
from mldan.report.ownership import claim, refuse_others_files
from mldan.report.parts import own_part
from mldan.stages.call import COMPUTING_RULES, Call, Request, check_path, domains_of, named
from mldan.stages.dataset import stored_split
from mldan.stages.summary import DEMO_NOTE, close, opening
from mldan.stages.weights import pin_backbone

collect_garbage_rarely()

# A cluster's node must plan just as the login node did, which hands its request down.
handed_down = os.getenv("MLDAN_REQUEST")

with plain_errors():
    request = Request.model_validate_json(handed_down) if handed_down else None
    study = request.study if request else load_study(config)
    plan = Plan(study, None if request else pin_backbone)
    TARGETS = list(plan.targets)


@cache
def call():
    """Snakemake tells what was asked for only once it has read the rules."""
    if request:
        return Call(request, plan)
    asked = workflow.dag_settings
    with plain_errors():
        typed = Call.typed(plan, asked.targets, COMPUTING_RULES if asked.forceall else asked.forcerun)
        for dataset in {run.dataset for run in typed.runs}:
            verify_stored(study, dataset)
        if typed.tables:
            refuse_others_files(plan)
            say(opening(typed, has_gpu()))
    os.environ.update(MLDAN_REQUEST=typed.request.model_dump_json(exclude_defaults=True))
    return typed


def has_gpu():
    on_cluster = workflow.remote_exec or workflow.non_local_exec
    return study.device == "cuda" or bool(cards(study.device) or (on_cluster and study.device != "cpu"))


def one_gpu(wildcards):
    return int(has_gpu())


def declared(folder):
    """Snakemake would take braces in a user's path for wildcards, so it gets a link instead."""
    if not {"{", "}"} & set(str(folder)):
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    link(alias := Path(".snakemake", "mldan", short_hash(str(folder))), folder)
    return alias


CACHE = declared(study.cache_dir)
RECORDS = declared(study.results_dir / study.preset) / "outputs"
REPORT = declared(study.report_dir / study.preset)
LOGS = LOG_FOLDER / study.preset


def stage(arguments):
    """The settings reach it in MLDAN_REQUEST, so that editing them changes no call under way."""
    # NumPy's idle threads would spin, and it is torch that computes.
    python = f"OPENBLAS_NUM_THREADS=1 {shlex.quote(sys.executable)}"
    return f"{python} -m mldan.cli.stage {{log:q}} {arguments} > {{log:q}} 2>&1"


# Each function below describes one job's output, for the job itself and for those that need it.


class Output(NamedTuple):
    path: Path
    done: bool


def prepared_by(rule, path, is_right):
    return Output(path, is_right and rule not in call().request.again)


def leads_to(path, file):
    return bool(file) and file.exists() and path.resolve() == file.resolve()


@cache
def stored(dataset, domain):
    path = CACHE / "datasets" / f"{dataset}.{domain}.pack"
    split = stored_split(study, dataset, domain)
    pack = split and study.data_dir / dataset / split.file
    return prepared_by("dataset", path, leads_to(path, pack))


@cache
def decoded(dataset, domain, size):
    path = CACHE / "images" / f"{dataset}.{domain}.{size}px.rgb"
    split = stored_split(study, dataset, domain)
    array = split and decoded_path(study, dataset, split, size)
    return prepared_by("decode", path, leads_to(path, array))


@cache
def fetched(backbone):
    path = CACHE / weights_path(study, backbone).relative_to(study.cache_dir)
    return prepared_by("pretrained_weights", path, path.exists())


@cache
def checked(job):
    path = CACHE / "checks" / f"{job}.json"
    return prepared_by("check_pretraining", path, path.exists())


@cache
def extracted(job):
    path = CACHE / "features" / f"{job}.sqlite"
    images = images_of(call().extracting[job])
    return prepared_by("features", path, path.exists() and all(each.done for each in images))


@cache
def restored(job):
    lacking = call().lacking_weights.intersection(call().training[job])
    return Output(RECORDS / "restore" / f"{job}.txt", not restorable(call().results, lacking))


@cache
def trained(job):
    due = any(map(call().is_due, call().training[job]))
    return Output(RECORDS / "train" / f"{job}.jsonl", not due)


@cache
def evaluated(job):
    due = any(map(call().is_due, call().evaluating[job]))
    return Output(RECORDS / "evaluate" / f"{job}.jsonl", not due)


@cache
def rendered(part):
    done = all(records.done for records in records_of(part)) and part.is_current(call().results)
    return Output(REPORT / part.files[0], done)


def images_of(runs):
    dataset, size = runs[0].dataset, runs[0].settings.resize
    return [decoded(dataset, domain, size) for domain in domains_of(runs)]


def backbone_of(run):
    if not run.pretrained:
        return []
    return [fetched(run.settings.backbone), checked(check_path(study, run).stem)]


@cache
def prepared(run):
    """All that training or evaluating a run reads."""
    features = [extracted(job) for job, runs in call().extracting.items() if run in runs]
    return images_of([run]) + backbone_of(run) + features


@cache
def records_of(part):
    if not study.train:
        return []
    runs = {call().job_of.get(run) for run in runs_of(part.tables)} - {None}
    evaluations = {call().job_of.get(each) for each in evaluations_of(part.tables)} - {None}
    return [*map(trained, sorted(runs)), *map(evaluated, sorted(evaluations))]


def inputs(own, needs=()):
    wanted = (need for need in needs if (need.path.exists() if need.done else not own.done))
    files = list(dict.fromkeys(need.path for need in wanted))
    if own.done:
        return ancient(files)
    if not own.path.exists():
        return files
    # Its output is there, but out of date. Backdating it is how Snakemake can be told so.
    os.utime(own.path, (1, 1), follow_symlinks=False)
    return [*files, config_dir()]


def dataset_inputs(wildcards):
    return inputs(stored(wildcards.dataset, wildcards.domain))


def decode_inputs(wildcards):
    domain = wildcards.dataset, wildcards.domain
    return inputs(decoded(*domain, int(wildcards.size)), [stored(*domain)])


def check_inputs(wildcards):
    run = named(call().checking, wildcards.job)
    source = decoded(run.dataset, run.sources[0], run.settings.resize)
    return inputs(checked(wildcards.job), [source, fetched(run.settings.backbone)])


def features_inputs(wildcards):
    runs = named(call().extracting, wildcards.job)
    return inputs(extracted(wildcards.job), images_of(runs) + backbone_of(runs[0]))


def restore_inputs(wildcards):
    return inputs(restored(wildcards.job))


def train_inputs(wildcards):
    needs = [need for run in named(call().training, wildcards.job) for need in prepared(run)]
    return inputs(trained(wildcards.job), [*needs, restored(wildcards.job)])


def evaluate_inputs(wildcards):
    evaluations = named(call().evaluating, wildcards.job)
    runs = dict.fromkeys(run for e in evaluations for run in (e.run, e.reference) if run)
    needs = [need for run in runs for need in (trained(call().job_of[run]), *prepared(run))]
    return inputs(evaluated(wildcards.job), needs)


def part_inputs(rule):
    def of_part(wildcards):
        with plain_errors():
            part = call().part(rule, wildcards.name)
            return inputs(rendered(part), records_of(part))

    return of_part


def gathering(parts):
    *shown, page = map(rendered, parts)
    return inputs(Output(page.path, all(each.done for each in (*shown, page))), shown)


def report_inputs(wildcards):
    return gathering(call().parts)


def page_inputs(wildcards):
    return gathering(named(call().pages, wildcards.target))


def parts_of(target):
    def files(wildcards):
        if target in WITH_THE_PAPERS_PAGE or target in call().pages:
            return [rendered(part).path for part in call().pages.get(target, call().parts)]
        return [REPORT / own_part(study, table).files[0] for table in plan.targets[target]]

    return files


# Sharing one machine. On a cluster, the profile's `set-threads` decides.


def given_cores():
    try:
        return workflow.cores
    except WorkflowError:  # As for --dag, which needs no --cores.
        return 1


def one_core():
    """With more `--cores` than the machine has, several stand for one real core."""
    return math.ceil(given_cores() / cpu_count())


def all_cores():
    """Or, with several GPUs, one card's share of them."""
    return max(one_core(), given_cores() // max(1, len(cards(study.device))))


def training_cores(wildcards):
    small = named(call().training, wildcards.job)[0].mode != "fine-tuned"
    return one_core() if small and not cards(study.device) else all_cores()


def start():
    work = [each for each in (*call().runs, *call().evaluations) if call().is_due(each)]
    if work and not workflow.non_local_exec:
        refuse_unusable_cards(study.device)
    if not has_gpu():
        refuse_slow_cpu(study, [run for run in call().runs if call().is_due(run)])
    if call().tables:
        claim(study)
    if work and plan.preset.stand_ins:
        logger.warning(DEMO_NOTE + "\n")
    before = {each: call().results.file(each) for each in work}

    def work_left():
        results = Results(study)
        return sum(results.file(each) == file for each, file in before.items())

    logger.info("", extra={"work_left": work_left})


def finish():
    if call().tables:
        logger.warning(close(call()))


def write_what_is_finished():
    """One dataset that cannot be had must not cost the other tables."""
    from mldan.stages.report import write_outdated

    if call().tables:
        for parts in (call().parts, *call().pages.values()):
            write_outdated(plan, parts)
    finish()
