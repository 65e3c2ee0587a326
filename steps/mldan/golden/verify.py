"""`mldan verify`: compare the golden runs with their reference, and note what agrees."""

import contextlib
import io
import tempfile
from pathlib import Path
from typing import Any, Literal, get_args

from mldan.console import distinct, progress, say
from mldan.files import write_if_changed
from mldan.golden.cases import OF_MODE, Case, agree, cases
from mldan.plan import code
from mldan.plan.ledger import FILE, GPU, Ledger, ledger
from mldan.plan.runs import EvaluationKind, evaluation_digest, run_digest, unused_settings
from mldan.plan.settings import method_names, method_settings
from mldan.plan.strict import Strict

REFERENCE = Path(__file__).with_name("reference.jsonl")


class Expected(Strict):
    version: Literal[1] = 1
    name: str
    settings: dict[str, Any]
    numbers: dict[str, float]


def read_reference() -> dict[str, Expected]:
    lines = REFERENCE.read_text(encoding="utf-8").splitlines()
    return {each.name: each for each in map(Expected.model_validate_json, lines)}


def verify_code(accept: bool) -> bool:
    """Whether no number has changed, or the changes were accepted."""
    known, reference, digests = ledger().model_copy(deep=True), read_reference(), _digests()
    edited = {s for s, digest in digests.items() if digest not in known.equal.get(s, ())}
    every = list(cases({name: each.settings for name, each in reference.items()}))
    due = [case for case in every if case.name not in reference or edited & {*case.subjects}]
    found = _run(due)
    changed = edited & {GPU} | {
        subject
        for case in due
        if case.name in reference and not agree(found[case.name], reference[case.name].numbers)
        for subject in edited.intersection(case.subjects)
    }
    for subject in sorted(edited - changed):
        known.equal.setdefault(subject, []).append(digests[subject])
    for subject in changed if accept else ():
        known.equal[subject] = [digests[subject]]
    for case in due:
        same = not changed.intersection(case.subjects)
        if same or accept:
            reference[case.name] = _renewed(
                case, reference.get(case.name), found[case.name], same, known
            )
    if due or edited:
        write_if_changed(FILE, known.model_dump_json(indent=1) + "\n")
        kept = (reference[case.name] for case in every if case.name in reference)
        write_if_changed(REFERENCE, "".join(f"{each.model_dump_json()}\n" for each in kept))
    say(_findings(edited - changed, changed, accept))
    return accept or not changed


def _digests() -> dict[str, str]:
    found = {method: run_digest(method) for method in method_names()}
    found |= {kind: evaluation_digest(kind) for kind in get_args(EvaluationKind)}
    by_mode = {f"{name} {mode}": digest for name, digest in found.items() for mode in OF_MODE}
    return by_mode | {GPU: code.digest(code.GPU_ONLY)}


def _run(due: list[Case]) -> dict[str, dict[str, float]]:
    if not due:
        return {}
    from mldan.golden.numbers import Bench

    found = {}
    with tempfile.TemporaryDirectory() as folder, progress("Golden runs", len(due), "run") as bar:
        bench = Bench(Path(folder))
        for case in due:
            with contextlib.redirect_stderr(io.StringIO()):
                found[case.name] = bench.numbers(case)
            bar.update()
    return found


def _renewed(
    case: Case, before: Expected | None, numbers: dict[str, float], same: bool, known: Ledger
) -> Expected:
    """Pins the settings that are new. If nothing changed, their values are the neutral ones."""
    settings = method_settings(case.method)(**case.settings).model_dump(mode="json")
    settings = {k: v for k, v in settings.items() if k not in unused_settings(case.method)}
    if before and same:
        # The first numbers stay, so that small changes cannot add up unseen.
        numbers = before.numbers
        for key in settings.keys() - before.settings.keys():
            known.neutral.setdefault(case.method, {}).setdefault(key, settings[key])
    return Expected(name=case.name, settings=settings, numbers=numbers)


def _findings(equal: set[str], changed: set[str], accepted: bool) -> str:
    def listed(subjects: set[str]) -> str:
        names = distinct(subject.split()[0] for subject in sorted(subjects))
        modes = {name: [m for m in OF_MODE if f"{name} {m}" in subjects] for name in names}
        return ", ".join(
            n if len(m) == len(OF_MODE) else f"{n} ({', '.join(m)})" for n, m in modes.items()
        )

    lines = []
    if equal:
        lines.append(f"Unchanged, so their records count again: {listed(equal)}.")
    if changed - {GPU}:
        lines.append(f"The numbers changed, so these get new runs: {listed(changed - {GPU})}.")
    if GPU in changed:
        lines.append("Code that acts only on a GPU changed, so records made on one get new runs.")
    if changed and not accepted:
        lines.append("If you meant that, make them the reference with: mldan verify --accept")
    if equal or (changed and accepted):
        lines.append(f"Commit {FILE} and {REFERENCE}.")
    return "\n".join(lines) or "Nothing that decides a number was edited since the last check."
