"""A digest of the code that a number depends on.

It is taken from syntax trees, less what cannot change a number: comments, docstrings, formatting,
type annotations and the words of messages. Python's version leaves it unchanged.
"""

import ast
import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from mldan.plan import own_methods

PACKAGE = Path(__file__).parents[1]
FOLLOWED = ("mldan.", f"{own_methods.PACKAGE}.")
GPU_ONLY = "mldan.train.gpu"
# The stages are handed it, so no import leads there.
LOADER = "mldan.train.loader"
# Every other module of ours counts, once numerical code imports it.
PLUMBING = (
    *("mldan.console", "mldan.errors", "mldan.files", "mldan.machine", "mldan.cache"),
    *("mldan.cards", "mldan.heap", "mldan.stages.watching", "mldan.train.lookup"),
    # Settings and data are identified by their values.
    *("mldan.plan", "mldan.datasets.manifest", "mldan.records"),
    # Resuming gives the numbers of an unbroken run.
    *("mldan.train.resume", "mldan.models.tensor_files", "mldan.stages.provenance", GPU_ONLY),
)
TYPES_ONLY = ("annotation", "returns")


class Module(NamedTuple):
    digest: str
    imports: list[str]
    # Attributes and strings, which is how code names a setting.
    words: set[str]


def short_hash(value: Any, length: int = 8) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


@cache
def digest(*roots: str, without: tuple[str, ...] = ()) -> str:
    """Of these modules and of the numerical modules that they import."""
    return short_hash({name: module.digest for name, module in _reached(roots, without).items()})


@cache
def words(*roots: str) -> set[str]:
    return set().union(*(module.words for module in _reached(roots).values()))


def imports(*roots: str) -> set[str]:
    """The modules of ours that these use, directly or by way of numerical ones."""
    return {name for module in _reached(roots).values() for name in module.imports}


def _reached(roots: tuple[str, ...], without: tuple[str, ...] = ()) -> dict[str, Module]:
    found: dict[str, Module] = {}
    waiting = list(roots)
    while waiting:
        if (name := waiting.pop()) not in found and name not in without:
            found[name] = _read(name)
            waiting += (each for each in found[name].imports if not each.startswith(PLUMBING))
    return found


def _file(module: str) -> Path:
    top, *below = module.split(".")
    folder = own_methods.FOLDER.absolute() if top == own_methods.PACKAGE else PACKAGE
    return folder.joinpath(*below).with_suffix(".py")


@cache
def _read(name: str) -> Module:
    reader = _Reader(name)
    body = reader.plain(ast.parse(_file(name).read_bytes(), str(_file(name))).body)
    used = {alias: origin for alias, origin in reader.imports.items() if alias in reader.names}
    candidates = {each for origin in used.values() for each in (origin, origin.rpartition(".")[0])}
    ours = [each for each in candidates if each.startswith(FOLLOWED) and _file(each).exists()]
    return Module(short_hash([body, used], 64), ours, reader.words)


class _Reader:
    """Turns a tree into plain values, and notes the names in it on the way."""

    def __init__(self, module: str) -> None:
        self.module = module
        self.imports: dict[str, str] = {}
        self.names: set[str] = set()
        self.words: set[str] = set()

    def plain(self, node: Any) -> Any:
        match node:
            case list():
                return [plain for child in node if (plain := self.plain(child)) != []]
            case ast.Name(name):
                self.names.add(name)
                return name
            case ast.Constant(value):
                self.words.add(str(value))
                return repr(value)
            case ast.Attribute(attr=word):
                self.words.add(word)
            case ast.Expr(ast.Constant() | ast.Call(ast.Name("say"))) | ast.Pass():
                return []
            case ast.Raise(ast.Call(kind)):
                return ["raise", self.plain(kind)]
            case ast.ClassDef(bases=[ast.Name("Exception")]):
                return []
            case ast.AnnAssign() if re.fullmatch(r"mldan\..*_settings", self.module):
                return []
            case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                self._note_imports(node, aliases)
                return []
            case ast.JoinedStr(parts):
                # Versions of Python differ in the empty pieces that they put into f-strings.
                return ["f", [part for part in self.plain(parts) if part != "''"]]
        if not isinstance(node, ast.AST):
            return node
        # Newer Pythons add fields, which are empty in code that older ones can read.
        fields = {k: self.plain(v) for k, v in ast.iter_fields(node) if k not in TYPES_ONLY}
        return [type(node).__name__, {k: v for k, v in fields.items() if v not in (None, [])}]

    def _note_imports(self, node: ast.AST, aliases: list[ast.alias]) -> None:
        base = []
        if isinstance(node, ast.ImportFrom):
            base = self.module.split(".")[: -node.level] if node.level else []
            base += filter(None, [node.module])
        for alias in aliases:
            origin = ".".join([*base, alias.name])
            name = alias.asname or alias.name
            self.imports[name] = origin
            if "." in name or name == "*":
                self.names.add(name)  # Its uses cannot be told by name.
