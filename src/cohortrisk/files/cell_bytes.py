"""Measure what a file's cells will take in memory, without holding them. A repeated text is often stored only once."""

import mmap
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, count
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from cohortrisk import sql
from cohortrisk.files import limits
from cohortrisk.files.sifting import BATCH_ROWS

_NUMBER_BYTES = 8


def check(path: Path, parts: Iterable[int]) -> None:
    for size in accumulate(parts):
        limits.check_cell_bytes(path, size)


def of_parquet(path: Path, content: Path, names: list[str]) -> Iterator[int]:
    from pyarrow.parquet import ParquetFile, read_metadata

    about = read_metadata(content)
    for position in (n for n in range(about.num_columns) if about.schema.column(n).path in names):
        column = about.schema.column(position)
        chunks = [about.row_group(group).column(position) for group in range(about.num_row_groups)]
        yield about.num_rows * max(column.length, _NUMBER_BYTES)
        if column.physical_type != "BYTE_ARRAY":
            continue
        stored = sum(chunk.total_uncompressed_size for chunk in chunks)
        if not any(re.search("DICTIONARY|DELTA_BYTE_ARRAY", name) for chunk in chunks for name in chunk.encodings):
            yield stored
            continue
        limits.check_cell_bytes(path, stored)
        as_dictionary, rows_at_once = [column.path], BATCH_ROWS
        if any(name.startswith("DELTA") for chunk in chunks for name in chunk.encodings):
            # Arrow cannot read these as a dictionary. No text is longer than its chunk.
            longest = max(chunk.total_uncompressed_size for chunk in chunks)
            as_dictionary, rows_at_once = [], limits.most_cell_bytes(path) // longest
        with ParquetFile(
            content, metadata=about, read_dictionary=as_dictionary, arrow_extensions_enabled=False
        ) as file:
            for batch in file.iter_batches(rows_at_once, columns=[column.path], use_threads=False):
                yield _of_texts(batch[0])


def _of_texts(texts: pa.Array) -> int:
    if not pa.types.is_dictionary(texts.type):
        return texts.nbytes
    return pc.sum(pc.binary_length(texts.dictionary).take(texts.indices)).as_py() or 0


def of_database(rows: duckdb.DuckDBPyRelation) -> tuple[int, ...]:
    sizes = [f"count(*) * {_NUMBER_BYTES * len(rows.columns)}"]
    for name, kind in zip(rows.columns, rows.types, strict=True):
        if length := {"varchar": "strlen", "enum": "strlen", "blob": "octet_length", "bit": "octet_length"}.get(
            kind.id
        ):
            sizes.append(f"coalesce(sum({length}({sql.identifier(name)})), 0)")
    return rows.aggregate(", ".join(sizes)).fetchall()[0]


def of_statistical(path: Path, content: Path, about: Any, names: list[str], read: Callable[..., Any]) -> Iterator[int]:
    """Texts are read here only if their declared widths could pass the limit. Most are far shorter than that."""
    yield (about.number_rows or 0) * len(names) * _NUMBER_BYTES
    texts = [name for name in names if about.readstat_variable_types[name] == "string"]
    shared = _longest_shared_text(content) if texts else 0
    widest_row = sum(max(about.variable_storage_width[name], shared) for name in texts)
    rows_at_once = max(limits.most_cell_bytes(path) // max(widest_row, 1), 1)
    if not texts or 0 < (about.number_rows or 0) <= rows_at_once:
        return
    for first in count(0, rows_at_once):
        columns, _ = read(usecols=texts, row_offset=first, row_limit=rows_at_once, output_format="dict")
        yield sum(len(text or "") for column in columns.values() for text in column)
        if len(columns[texts[0]]) < rows_at_once:
            return


def _longest_shared_text(content: Path) -> int:
    """Stata's strL cells point to texts after the data, each of which ends in a zero byte."""
    with content.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as stored:
        if stored[:11] != b"<stata_dta>" or (start := stored.find(b"<strls>GSO")) < 0:
            return 0
        return max(found.end() - found.start() for found in re.compile(rb"[^\0]+").finditer(stored, start))
