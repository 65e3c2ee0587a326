"""A digest of the code that a number depends on.

It is taken from syntax trees, so comments, docstrings, formatting and Python's version leave it
unchanged.
"""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
# Imports of anything else are plumbing: paths, locks, messages, and settings, which are
# identified by their values.
NUMERICAL = ("mldan.models.", "mldan.methods.", "mldan.train.", "mldan.evaluate.")
# Resuming gives the numbers of an unbroken run.
NOT_NUMERICAL = ("mldan.train.resume",)


def short_hash(value: Any, length: int = 8) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


@cache
def digest(*modules: str) -> str:
    """The digest of these modules and of the numerical modules that they import."""
    found: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in found:
            found[module], imports = _read(module)
            waiting += imports
    return short_hash(found)


def _file(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
def _read(module: str) -> tuple[str, list[str]]:
    tree = ast.parse(_file(module).read_bytes())
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = ".".join(module.split(".")[: -node.level]) if node.level else ""
            base = ".".join(filter(None, [base, node.module]))
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return short_hash(_plain(tree), 64), [name for name in names if _counts(name)]


def _counts(module: str) -> bool:
    return (
        module.startswith(NUMERICAL)
        and module not in NOT_NUMERICAL
        and not module.endswith("_settings")
        and _file(module).exists()
    )


def _plain(node: Any) -> Any:
    if isinstance(node, list):
        return [_plain(child) for child in node if not _is_docstring(child)]
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.JoinedStr):
        # Python 3.12 puts empty pieces into f-strings, and 3.11 does not.
        return ["f", [part for part in _plain(node.values) if part != "''"]]
    if isinstance(node, ast.AST):
        # Newer Pythons add fields, which are empty in code that older ones can read.
        fields = {name: _plain(value) for name, value in ast.iter_fields(node)}
        return [type(node).__name__, {k: v for k, v in fields.items() if v not in (None, [])}]
    return node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
