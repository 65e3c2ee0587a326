"""How long runs should take, and how much disk they need. No torch."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

from mldan.errors import UserError
from mldan.plan import catalogue
from mldan.plan.runs import Run
from mldan.plan.study import Study
from mldan.records.results import Results

# Seconds for a step of 32 + 32 images, on two CPU cores and on an H100. They serve until the
# study has records of its own. The small networks' GPU figures are guesses.
SECONDS_PER_STEP = {
    "fine-tuned": (3.3, 0.0166),
    "from-scratch": (0.03, 0.002),
    "frozen": (0.007, 0.002),
}
# A CPU fine-tunes at the rate above only in bf16.
FP32_FINE_TUNING_SECONDS = 12.7
CPU_INFO = Path("/proc/cpuinfo")
CHECKPOINT_BYTES = {"fine-tuned": 100_000_000, "from-scratch": 10_000_000, "frozen": 3_000_000}
# Rates are read from this many records at most, so that planning stays quick.
RECORDS_READ = 300


def _network(settings: dict[str, Any]) -> tuple[Any, ...]:
    return tuple(settings.get(key) for key in ("backbone", "frozen", "crop", "batch_size"))


def _cpu_has_bf16() -> bool:
    """Asking torch would cost seconds, and Macs, which lack this file, train in fp32."""
    return CPU_INFO.exists() and "_bf16" in CPU_INFO.read_text()


def seconds_to_train(study: Study, runs: Sequence[Run], gpu: bool) -> float:
    """At the rate of finished runs of the same method, or else of the same network."""
    rates: dict[object, list[float]] = {}
    for record in Results(study).sample(RECORDS_READ):
        if record.provenance.on_gpu == gpu and record.seconds_per_step:
            network = _network(record.settings)
            for key in (network, (network, record.method)):
                rates.setdefault(key, []).append(record.seconds_per_step)

    in_bf16 = {"auto": _cpu_has_bf16(), "bf16": True, "fp32": False}

    def rate(run: Run) -> float:
        network = _network(dict(run.settings))
        if measured := rates.get((network, run.method)) or rates.get(network):
            return median(measured)
        if run.mode == "fine-tuned" and not gpu and not in_bf16[run.settings.precision]:
            return FP32_FINE_TUNING_SECONDS
        return SECONDS_PER_STEP[run.mode][gpu]

    return sum(run.settings.steps * rate(run) for run in runs)


def duration(seconds: float, gpu: bool) -> str:
    where = "on one GPU" if gpu else "on a CPU"
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"about {seconds / length:.0f} {unit} {where}"
    return f"under 2 minutes {where}"


def refuse_slow_cpu(study: Study, runs: Sequence[Run]) -> None:
    """Call it where there is no GPU: fine-tuning there must be asked for."""
    slow = [run for run in runs if run.mode == "fine-tuned"]
    if slow and study.device != "cpu":
        on_cpu, on_gpu = (duration(seconds_to_train(study, slow, g), g) for g in (False, True))
        raise UserError(
            f"no GPU was found. Fine-tuning in {len(slow)} run(s) takes {on_cpu}, "
            f"against {on_gpu}.\n"
            "  device=cpu     goes on all the same\n"
            "  preset=frozen  trains on frozen features, and needs no GPU\n"
            "  train=false    writes the tables from the runs that are finished\n"
            "Put the one you want after --config."
        )


def bytes_to_write(study: Study, runs: Sequence[Run], with_weights: Sequence[Run]) -> int:
    """The decoded images that these runs still lack, and the checkpoints that are kept."""
    total = sum(CHECKPOINT_BYTES[run.mode] for run in with_weights)
    for name, code, size in {(r.dataset, d, r.settings.resize) for r in runs for d in r.domains}:
        domain = catalogue.dataset(study, name).domains[code]
        decoded = (study.cache_dir / "images" / name).glob(f"{code}.*-{size}px-*")
        whole = ((domain.images or 0) + (domain.test_images or 0)) * size * size * 3
        total += max(0, whole - sum(path.stat().st_size for path in decoded))
    return total
