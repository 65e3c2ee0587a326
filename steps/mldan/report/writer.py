"""Writing one part of a report: its files, whole or not at all, and then its stamp."""

from mldan.files import write_if_changed, write_text
from mldan.report.analysis.aggregate import OTHER_CODE, Evidence
from mldan.report.analysis.measures import cell_accuracy
from mldan.report.parts import Part, Stamp


class PartWriter:
    def __init__(self, evidence: Evidence, part: Part) -> None:
        self.root, self._evidence, self._part = part.folder, evidence, part
        self.hints: list[str] = []
        self._names: list[str] = []

    def write(self, name: str, content: str | bytes) -> None:
        write_if_changed(self.root / name, content)
        self._names.append(name)

    def read(self, name: str) -> bytes | None:
        path = self.root / name
        return path.read_bytes() if path.is_file() else None

    def stamp(self) -> None:
        evidence, part = self._evidence, self._part
        own = [] if part.derived or part.rule in ("report", "page") else part.tables
        cells = [cell_accuracy(evidence, table, cell) for table in own for cell in table.cells]
        diverged = sum(bool(cell.seeds_diverged) for cell in cells)
        filled = sum(bool(cell.n) and not cell.seeds_diverged for cell in cells)
        if any(OTHER_CODE in cell.gaps for cell in cells):
            self.hints.append(
                "Some records are of other code: --config accept_code=true uses them."
            )
        stamp = Stamp(
            made_from=part.made_from(evidence.results),
            files=part.digests(self._names),
            cells=(filled, len(cells) - filled - diverged, diverged),
            hints=self.hints,
        )
        write_text(part.stamp_path, stamp.model_dump_json())
