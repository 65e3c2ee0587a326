"""The `save` step: record data and checkpoints in DVC, and stage what git should carry."""

import shutil
from pathlib import Path

from mldan.console import say
from mldan.datasets import manifest
from mldan.errors import UserError
from mldan.plan import catalogue
from mldan.plan.study import Study
from mldan.records.restore import DATA, file_system, in_study, pointer, refuse_failing_remote
from mldan.records.tools import dvc, git

# Both a preset and its dataset. They are saved only while that preset is the chosen one.
DEMO = "demo"


def save_study(study: Study) -> None:
    if not shutil.which("git") or not Path(".dvc").is_dir():
        raise UserError("saving needs git and DVC in this folder. Set them up with: mldan init .")
    data, folders = _data(study), _result_folders(study)
    weights = [p for f in folders for p in sorted(f.glob("checkpoints/*/*/[!.]*.safetensors"))]
    if not (data or folders):
        say("There is nothing to save yet.")
        return
    if data:
        _make_sure_of_listing()
    if data or weights:
        dvc("add", "--no-relink", "--", *data, *weights)
    records = [path for f in folders for path in f.glob("*/*/*/[!.]*.json")]
    summaries = [path for f in folders for path in f.glob("summary.csv")]
    pins = {path for f in folders for path in f.parent.glob("backbones/[!.]*.json")}
    pointers = [*map(pointer, weights), *([pointer(DATA)] if data else [])]
    # Forced, because the demo's records are ignored until someone saves them.
    listed = "\0".join(map(str, [*records, *summaries, *pointers, *pins]))
    git("add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=listed)
    datasets = ", ".join(dict.fromkeys(path.parts[1] for path in data)) or "none"
    say(
        f"Saved in DVC: {len(weights)} checkpoints; datasets: {datasets}. "
        f"Staged in git: their pointers and {len(records)} records.\n"
        "To share them: git commit, then dvc push and git push."
    )


def _data(study: Study) -> list[Path]:
    """What to add. `dvc add` of a folder forgets whatever is absent from it here."""
    if study.data_dir.resolve() != Path.cwd().resolve() / DATA:
        say(f"The data is not saved: DVC records {DATA}/, and yours is in {study.data_dir}.")
        return []
    targets = []
    for name in catalogue.names(study):
        here = manifest.read(study, name)
        if not here or (name == DEMO and study.preset != DEMO):
            continue
        described = manifest.Manifest.model_validate_json(
            manifest.manifest_path(study, name).read_bytes()
        )
        if described.domains == here:
            targets.append(DATA / name)
        else:
            packs = [split.file for domain in here.values() for split in domain.splits.values()]
            targets += [DATA / name / file for file in (manifest.MANIFEST, *packs)]
    return targets


def _result_folders(study: Study) -> list[Path]:
    results = in_study(study.results_dir)
    if results is None:
        say(f"The results are not saved: {study.results_dir} is outside this study's folder.")
        return []
    folders = sorted(runs.parent for runs in results.glob("*/runs"))
    return [folder for folder in folders if folder.name != DEMO or study.preset == DEMO]


def _make_sure_of_listing() -> None:
    """Parts of `data/` can be added only to a `data.dvc` whose list of files DVC can read."""
    if pointer(DATA).exists():
        try:
            file_system().ls(DATA.as_posix(), dvc_only=True)
            return
        except Exception:  # Each kind of remote fails in ways of its own.
            refuse_failing_remote(DATA)
            say(
                f"{pointer(DATA)} described data that neither DVC's cache nor its remote can "
                "supply. It now describes the data that is here; git has the old one."
            )
    pointer(DATA).write_text(f"outs:\n- hash: md5\n  path: {DATA}\n", encoding="utf-8")
