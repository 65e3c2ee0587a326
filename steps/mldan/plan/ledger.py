"""What `mldan verify` has found: which versions of the code give the same numbers."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

from mldan.plan.strict import Strict

FILE = Path(__file__).with_suffix(".json")
GPU = "GPU code"


class Ledger(Strict):
    version: Literal[1] = 1
    # For each subject, such as "dann frozen", the digests whose golden runs agree.
    equal: dict[str, list[str]] = {}
    # For each method, the settings added since its first entry, at the values that changed nothing.
    neutral: dict[str, dict[str, Any]] = {}

    def counts(self, subject: str, made_by: str, current: str) -> bool:
        return made_by == current or {made_by, current} <= set(self.equal.get(subject, ()))


@cache
def ledger() -> Ledger:
    return Ledger.model_validate_json(FILE.read_bytes())
