"""Bringing data and checkpoints back from DVC's cache or remote, when a job needs them.

DVC's read-only file system takes no repository lock, and can write to a scratch disk. Whatever DVC
cannot supply is left to the caller, which downloads or trains it.
"""

import errno
import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mldan.console import say
from mldan.datasets import manifest
from mldan.errors import UserError
from mldan.files import atomic, file_digest, locked
from mldan.plan.runs import Run
from mldan.plan.study import Study
from mldan.plan.yaml_files import read_yaml
from mldan.records.results import Results

DATA = Path("data")


def pointer(path: Path) -> Path:
    return path.with_name(f"{path.name}.dvc")


def in_study(path: Path) -> Path | None:
    """The path as DVC knows it, relative to the study's folder. None if it lies elsewhere."""
    real, root = path.resolve(), Path.cwd().resolve()
    return real.relative_to(root) if real.is_relative_to(root) else None


def restorable(results: Results, runs: Iterable[Run]) -> dict[Path, str | None]:
    """The runs' checkpoints that are not here and that DVC knows, with their SHA-256."""
    found = {}
    for stored in filter(None, map(results.stored, runs)):
        path = results.checkpoint_path(stored.path)
        if not path.exists() and _is_tracked(path):
            found[path] = stored.record.digests.checkpoint
    return found


def restore_weights(study: Study, runs: Iterable[Run]) -> None:
    for path, sha256 in restorable(Results(study), runs).items():
        _restore(study, path, path, sha256)


def restore_domains(study: Study, name: str, codes: Sequence[str]) -> None:
    """The caller holds the dataset's lock."""
    if not codes or not _is_tracked(DATA):
        return
    try:
        with _reading(study):
            # Reading alone would also find files in the folder that were never saved.
            file_system().ls((DATA / name).as_posix(), dvc_only=True)
            text = file_system().cat_file((DATA / name / manifest.MANIFEST).as_posix())
        saved = manifest.Manifest.model_validate_json(text).domains
    except Exception:  # Never saved, or no remote has it: usual for a fresh clone.
        refuse_failing_remote(DATA)
        return
    for code in codes:
        here = manifest.read(study, name)
        if code in here or code not in saved:
            continue
        if all(
            _restore(study, DATA / name / s.file, study.data_dir / name / s.file, s.sha256)
            for s in saved[code].splits.values()
        ):
            # The saved entries of absent domains stay, so that those can follow later.
            manifest.write(study, name, saved | here)
            say(f"Restored {name} {code} from DVC.")


def refuse_failing_remote(tracked: Path) -> None:
    """DVC takes a remote that refuses for one that lacks the file. Asked directly, it tells."""
    from dvc.config import NoRemoteError

    try:
        remote = file_system().repo.cloud.get_remote_odb()
        saved = remote.get(read_yaml(pointer(tracked))["outs"][0]["md5"])
        remote.fs.cat_file(saved.path)
    except (NoRemoteError, FileNotFoundError, LookupError):
        return
    except Exception as error:  # Each kind of remote fails in ways of its own.
        raise UserError(
            f"DVC's remote failed when asked for {tracked}: {error}\nMend its address or its "
            "credentials. To do without it: dvc remote default --unset"
        ) from None


def file_system() -> Any:
    return _file_system(Path.cwd())


@cache
def _file_system(root: Path) -> Any:
    os.environ["DVC_NO_ANALYTICS"] = "1"
    from dvc.api import DVCFileSystem

    return DVCFileSystem(str(root))


def _reading(study: Study) -> AbstractContextManager[None]:
    return locked(study.cache_dir / "locks" / "dvc.lock")


def _is_tracked(path: Path) -> bool:
    """A cluster's node may have the study's files, but not DVC."""
    return bool(pointer(path).exists() and Path(".dvc").is_dir() and find_spec("dvc"))


def _restore(study: Study, tracked: Path, to: Path, sha256: str | None) -> bool:
    try:
        with _reading(study), atomic(to) as scratch:
            file_system().get_file(os.path.relpath(tracked), str(scratch))
            if file_digest(scratch) != sha256:
                raise ValueError("its copy has other contents")
    except Exception as error:  # Each kind of remote fails in ways of its own.
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        refuse_failing_remote(DATA if tracked.is_relative_to(DATA) else tracked)
        why = "neither its cache nor its remote has it"
        say(f"DVC cannot supply {tracked}: {why if type(error) is FileNotFoundError else error}")
        return False
    return True
