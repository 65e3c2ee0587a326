"""When two labels name one class, and how an error's advice is spelled."""

import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping

from mldan.console import say, some

# From a field of `Layout` and its value to what the user must type to set it.
Advice = Callable[[str, object], str]
NUMBER = re.compile(r"\+?(-?)0*(\d+)(?:[.,](\d*?)0*)?")


def as_option(field: str, value: object) -> str:
    return f"--{field.replace('_', '-')} {shlex.quote(str(value))}"


def label_key(label: str) -> str:
    """`1`, `1.0` and `01` are one class, as are `Cat` and `cat`. `A` and `a` are two."""
    label = unicodedata.normalize("NFKC", label).removesuffix(".")
    if (number := NUMBER.fullmatch(label)) and not number[3]:
        return number[1] + number[2]
    return label.casefold() if len(label) > 2 else label


def one_spelling[Key](labels: Mapping[Key, str]) -> dict[Key, str]:
    """Each class under the spelling that it has most often."""
    counts, usual = Counter(labels.values()), dict[str, str]()
    for label in sorted(counts, key=lambda label: (-counts[label], len(label), label)):
        usual.setdefault(label_key(label), label)
    chosen = {label: usual[label_key(label)] for label in counts}
    if merged := [f"'{label}' as '{name}'" for label, name in chosen.items() if label != name]:
        say(f"These labels are read as other spellings of a class: {some(merged)}")
    return {path: chosen[label] for path, label in labels.items()}
