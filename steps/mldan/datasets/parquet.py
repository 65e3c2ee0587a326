"""Hugging Face's copies of datasets: Parquet tables with an image file in each row."""

import io
import json
from collections.abc import Iterator
from typing import Any

from mldan.datasets.members import Member
from mldan.errors import UserError


def rows(member: Member, columns: list[str], named: bool) -> Iterator[dict[str, Any]]:
    """`image` is the file's bytes. With `named`, class numbers become the table's own names."""
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise UserError(f"Reading {member.shown} needs pyarrow: pip install pyarrow") from None
    try:
        table = ParquetFile(io.BytesIO(member.read()))
        names = _class_names(table.schema_arrow.metadata or {}) if named else {}
        for batch in table.iter_batches(256, columns=columns):
            for row in batch.to_pylist():
                values = {
                    key: names[key][row[key]] if key in names else row[key] for key in columns
                }
                yield values | {"image": row["image"]["bytes"]}
    except (pyarrow.ArrowException, OSError, LookupError, TypeError, ValueError) as error:
        raise UserError(
            f"{member.shown} is not a whole table with the columns {', '.join(columns)} ({error})"
        ) from None


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    features = json.loads(metadata.get(b"huggingface", b"{}")).get("info", {}).get("features", {})
    return {column: kind["names"] for column, kind in features.items() if "names" in kind}
