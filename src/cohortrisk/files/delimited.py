"""Read CSV, TSV, dbGaP and fixed-width text."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from cohortrisk.errors import InputError
from cohortrisk.files import limits
from cohortrisk.files.column import rows_have
from cohortrisk.files.sheet import HEADER_WITHIN_ROWS, Sheet, Wanted, choose, find_header
from cohortrisk.files.sifting import sifted
from cohortrisk.files.spelling import EITHER_MARK, decimal_mark_in

_DELIMITERS = ",\t;|"
csv.field_size_limit(limits.MAX_LINE_BYTES)


def _open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(limits.open_bytes(path), encoding, newline="")


def read_fixed_width(path: Path, positions: dict[str, tuple[int, int]], encoding: str) -> Sheet:
    limits.count_lines(path)
    with _open_text(path, encoding) as file:
        lines = pc.split_pattern(pa.array([file.read()], pa.large_string()), "\n").flatten()
    cut = {name: pc.utf8_slice_codeunits(lines, first - 1, last) for name, (first, last) in positions.items()}
    return Sheet(list(positions), cut)


class _Layout(NamedTuple):
    header: list[str]
    delimiter: str
    is_dbgap: bool
    skipped: int
    """Lines up to and with the header."""
    first_rows: list[list[str]]


def _quoting(is_dbgap: bool) -> Any:
    return csv.QUOTE_NONE if is_dbgap else csv.QUOTE_MINIMAL


def layout_of(path: Path, wanted: Wanted, encoding: str) -> _Layout:
    """What the first lines tell."""
    lines = _first_lines(path, encoding)
    is_dbgap = bool(lines) and lines[0].startswith("# Study accession")
    if is_dbgap and any("intentionally blank" in line for line in lines[:12]):
        return _Layout([], "\t", is_dbgap, 0, [])

    def split_by(delimiter: str) -> tuple[int, int, int, str, list[list[str]]]:
        rows = [next(csv.reader([line], delimiter=delimiter, quoting=_quoting(is_dbgap)), []) for line in lines]
        score, row = find_header(rows, wanted)
        return score, len(rows[row]), row, delimiter, rows

    if not any(line.strip() for line in lines):
        raise InputError(f"{path.name} is empty.")
    splits = map(split_by, "\t" if is_dbgap else _DELIMITERS)
    *_, header_row, delimiter, rows = max(splits, key=lambda found: found[:2])
    reader = csv.reader(lines[header_row:], delimiter=delimiter, quoting=_quoting(is_dbgap))
    header = next(reader)
    skipped = header_row + reader.line_num
    return _Layout(header, delimiter, is_dbgap, skipped, rows[skipped:])


def read_delimited(path: Path, wanted: Wanted, encoding: str) -> Sheet:
    line_count = limits.count_lines(path, holds_all=not wanted.sieve)
    layout = layout_of(path, wanted, encoding)
    chosen, rows = choose(path, layout.header, wanted), layout.first_rows
    if not chosen or not rows:
        return Sheet(layout.header, {name: pa.array([], pa.string()) for name in chosen.values()})

    ragged: dict[int, str] = {}
    batches = _batches(path, encoding, layout, chosen, line_count, ragged)
    if wanted.sieve:
        sheet = sifted(path, layout.header, list(chosen.values()), batches, wanted.sieve)
    else:
        table = pa.concat_tables(batches)
        if ragged:
            even, mended = len(table) - len(ragged), np.arange(len(ragged))
            table = table.take(np.insert(np.arange(even), np.array([*ragged]) - mended, even + mended))
        sheet = Sheet(layout.header, dict(zip(chosen.values(), table.columns, strict=True)))
    mark = decimal_mark_in(row[i] for row in rows for i in chosen if i < len(row))
    if not mark and (layout.delimiter == ";" or decimal_mark_in(chain.from_iterable(rows)) == ","):
        mark = EITHER_MARK
    return replace(sheet, decimal_seen=mark)


def _batches(
    path: Path, encoding: str, layout: _Layout, chosen: dict[int, str], line_count: int, ragged: dict[int, str]
) -> Iterator[pa.Table]:
    """Rows of another width than the header are put in `ragged` by their places, and come last."""
    header, delimiter, is_dbgap, skipped, _ = layout

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number - 1 - skipped] = row.text
        return "skip" if len(ragged) <= limits.MAX_UNEVEN_ROWS else "error"

    names = [str(position) for position in range(len(header))]
    included, titles, size = [names[position] for position in chosen], list(chosen.values()), 0
    with pa.input_stream(path, compression="gzip" if limits.is_gzipped(path) else None) as stream:
        for batch in arrow_csv.open_csv(
            stream,
            arrow_csv.ReadOptions(
                column_names=names,
                skip_rows=skipped,
                encoding=encoding,
                use_threads=False,
                block_size=4 * limits.MAX_LINE_BYTES,
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                quote_char=False if is_dbgap else '"',
                newlines_in_values=not is_dbgap,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(include_columns=included, column_types=dict.fromkeys(included, pa.string())),
        ):
            size += len(batch)
            yield pa.table(batch.columns, titles)
    if skipped + size + len(ragged) < line_count and not is_dbgap:
        _check_quotes(path, encoding, delimiter, skipped)
    split = csv.reader(ragged.values(), delimiter=delimiter, quoting=_quoting(is_dbgap))
    mended = _mend(path, split, header, may_be_short=is_dbgap) if ragged else []
    yield pa.table([pa.array([row[i] for row in mended], pa.string()) for i in chosen], titles)


def _first_lines(path: Path, encoding: str) -> list[str]:
    with _open_text(path, encoding) as file:
        lines = list(islice(iter(lambda: file.readline(limits.MAX_LINE_BYTES), ""), HEADER_WITHIN_ROWS))
    for line in lines:
        if len(line) == limits.MAX_LINE_BYTES:
            raise InputError(f"{path.name} has a line past the limit of {limits.MAX_LINE_BYTES:,} characters.")
    if lines:
        limits.check_shape(path, columns=max(map(lines[0].count, _DELIMITERS)) + 1)
    return [line.removeprefix("\ufeff") for line in lines]


def _check_quotes(path: Path, encoding: str, delimiter: str, skipped: int) -> None:
    """Some cell spans lines. If a stray quote made it so, it has swallowed other people's rows."""
    with _open_text(path, encoding) as file:
        reader = csv.reader(islice(file, skipped, None), delimiter=delimiter, strict=True)
        last_sound_line = 0
        try:
            for _ in reader:
                last_sound_line = reader.line_num
        except csv.Error:
            line = skipped + last_sound_line + 1
            raise InputError(f"{path.name}, line {line}: a quotation mark is not closed. Remove it.") from None


def _mend(path: Path, rows: Iterable[list[str]], header: list[str], may_be_short: bool) -> list[list[str]]:
    """Rows of another width than the header. Only empty cells at the end are safe to add or cut."""
    named = max(i for i, name in enumerate(header) if name.strip()) + 1
    rows = [row if "".join(row).strip() else [""] * len(header) for row in rows]
    longer = sum(bool("".join(row[len(header) :]).strip()) for row in rows)
    shorter = 0 if may_be_short else sum(len(row) < named for row in rows)
    if longer or shorter:
        remedy = (
            "Put quotation marks around values that hold the separator."
            if longer
            else "Delete any notes below the table, and check that the file is not cut short."
        )
        how = "more" if longer else "fewer"
        raise InputError(f"{path.name}: {rows_have(longer or shorter)} {how} cells than the header. {remedy}")
    return [row + [""] * (len(header) - len(row)) for row in rows]
