"""Reading YAML as it was typed: `010`, `1:30` and `no` stay text, and no key hides another."""

import re
from pathlib import Path
from typing import Any

import yaml

from mldan.errors import UserError

MOST_BYTES, MOST_VALUES, MOST_DEPTH = 1_000_000, 200_000, 50


class _AsTyped(yaml.CSafeLoader):
    """A number is one only if it reads back as typed. Settings convert the rest, or refuse it."""

    yaml_implicit_resolvers = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                problem = f"'{key.value}' is given twice. Is a dash missing?"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value if isinstance(key, yaml.ScalarNode) else None)
        return super().construct_mapping(node, deep)


for _kind, _pattern in {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "0|-?[1-9][0-9]{0,17}",
    "float": r"-?(0|[1-9][0-9]*)\.(0|[0-9]*[1-9])",
    "merge": "<<",
}.items():
    _AsTyped.add_implicit_resolver(f"tag:yaml.org,2002:{_kind}", re.compile(f"({_pattern})$"), None)


def from_yaml(text: str | bytes, origin: object) -> Any:
    try:
        _refuse_huge(text, origin)
        return yaml.load(text, _AsTyped)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{origin}{line} is not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{origin} is not valid YAML: {error}") from None


def read_yaml(path: Path) -> Any:
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"{path} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    return from_yaml(path.read_bytes(), path)


def yaml_files(folder: Path) -> dict[str, Path]:
    """By their names, less the suffix. Editors and macOS leave hidden files beside them."""
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() in (".yaml", ".yml") and found.setdefault(path.stem, path) != path:
            raise UserError(f"{found[path.stem]} and {path} have one name. Keep only one.")
    return found


def _refuse_huge(text: str | bytes, origin: object) -> None:
    """Counts the values as aliases would expand them, without expanding any."""
    count, sizes, opened = 0, dict[str | None, int](), list[tuple[str | None, int]]()
    for event in yaml.parse(text, _AsTyped):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            sizes[event.anchor] = MOST_VALUES  # Until it ends, an alias of it would be endless.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if count > MOST_VALUES or len(opened) > MOST_DEPTH:
            raise UserError(
                f"{origin} is past the limit of {MOST_VALUES:,} values, counting those that its "
                f"aliases repeat, or of {MOST_DEPTH} levels."
            )
