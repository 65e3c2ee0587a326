"""A study's own methods, a file each in `methods/`: finding them, and placing their mistakes."""

import ast
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from mldan.errors import OUT_OF_MEMORY, UserError

PACKAGE = "methods"
FOLDER = Path(PACKAGE)


class MethodError(UserError):
    """A mistake in one method. The runs of the others go on."""


def own_files() -> list[Path]:
    """Less those that begin with `_`, which are for what several methods share."""
    in_study = Path("config", "presets").is_dir()
    return sorted(FOLDER.glob("[!._]*.py")) if in_study else []


def name_of(file: Path) -> str:
    return file.stem.replace("_", "-")


def module_of(file: Path) -> str:
    """Makes it importable, without putting the rest of the study's folder on the path."""
    sys.modules.setdefault(PACKAGE, ModuleType(PACKAGE)).__path__ = [str(FOLDER.absolute())]
    return f"{PACKAGE}.{file.stem}"


def mistake(file: Path, problem: str, line: int | None = None) -> MethodError:
    """Without a line, it is placed at the method's class."""
    if line is None:
        lines = enumerate(file.read_bytes().splitlines(), 1)
        classes = (n for n, text in lines if re.match(rb"class (?!Settings\b)", text))
        line = max(classes, default=1)
    return MethodError(f"{file}, line {line}: {problem}")


@contextmanager
def blamed(file: Path, *expected: type[Exception]) -> Iterator[None]:
    """Turns an exception into one message, placed at the last line of the user's that led to it."""
    try:
        yield
    except Exception as error:
        if isinstance(error, (UserError, MemoryError, *expected)):
            raise
        places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        problem = str(error).partition("\n")[0]
        if isinstance(error, SyntaxError):
            places, problem = [*places, (error.filename or "", error.lineno)], error.msg
        own = [(Path(p), line) for p, line in places if Path(p).parent == FOLDER.absolute()]
        if OUT_OF_MEMORY.search(problem) or (isinstance(error, OSError) and not own):
            raise
        place, line = own[-1] if own else (file, None)
        raise mistake(FOLDER / place.name, f"{type(error).__name__}: {problem}", line) from None


def read_settings(file: Path) -> tuple[object, int]:
    """Its `Settings` and their line. Only the statements that they need are run, so that planning
    does without torch."""
    if not re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_-]*", file.stem):
        raise mistake(file, "name the file with letters, digits and underscores only.")
    body = ast.parse(file.read_bytes(), str(file.absolute())).body
    if not any(isinstance(node, ast.ClassDef) and node.name != "Settings" for node in body):
        raise mistake(file, "it has no class that derives from mldan.methods.base.Method.")
    wanted, needed = {"Settings", "annotations"}, list[ast.stmt]()
    for node in reversed(body):
        if _defined(node) & wanted:
            needed.insert(0, node)
            wanted |= {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
    # pydantic looks a class's module up by name.
    module = ModuleType(f"{module_of(file)}_settings_only")
    sys.modules[module.__name__] = module
    module.__package__ = PACKAGE
    exec(compile(ast.Module(needed, []), file.absolute(), "exec"), vars(module))
    if not hasattr(module, "Settings"):
        raise mistake(file, "it has no class Settings. Add one that derives from TrainSettings.")
    return module.Settings, max(node.lineno for node in needed if "Settings" in _defined(node))


def _defined(node: ast.AST) -> set[str]:
    match node:
        case ast.ClassDef(name=name) | ast.FunctionDef(name=name) | ast.Name(name, ast.Store()):
            return {name}
        case ast.alias(name, alias):
            return {alias or name.partition(".")[0]}
    return set().union(*map(_defined, ast.iter_child_nodes(node)))
