"""Stage `dataset`: a domain on disk and verified, from DVC or else from its source."""

from collections.abc import Sequence

from mldan.datasets import manifest
from mldan.datasets.intake import changing, leftovers
from mldan.datasets.manifest import StoredSplit
from mldan.datasets.pack import verify
from mldan.datasets.prepare import lacking_domains, obtain_domains
from mldan.plan.catalogue import dataset
from mldan.plan.study import Study
from mldan.records.restore import restore_domains


def ensure(study: Study, name: str, domains: Sequence[str]) -> None:
    """Have these domains on disk and unchanged, or raise a UserError that says how to."""
    if lacking_domains(study, name, domains) or leftovers(study, name):
        with changing(study, name):
            restore_domains(study, name, lacking_domains(study, name, domains))
            if lacking := lacking_domains(study, name, domains):
                obtain_domains(study, dataset(study, name), lacking)
    stored = manifest.read(study, name)
    for code in domains:
        for split in stored[code].splits.values():
            verify(study, name, split)


def stored_split(study: Study, name: str, domain: str) -> StoredSplit | None:
    """The training split. None while the domain is not stored as it should be."""
    if lacking_domains(study, name, [domain]):
        return None
    return manifest.read(study, name)[domain].splits["train"]
