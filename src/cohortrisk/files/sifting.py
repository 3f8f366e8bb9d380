"""Read a long table batch by batch, holding only the wanted rows, as places among their values."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from cohortrisk.files.column import Column
from cohortrisk.files.limits import check_shape
from cohortrisk.files.sheet import Sheet, Sieve, name_key

BATCH_ROWS = 500_000
# Many times the number of people, so that an ID is stored once for several rows.
_ROWS_ENCODED_TOGETHER = 8_000_000


def sifted(path: Path, header: list[str], titles: list[str], batches: Iterable[pa.Table], sieve: Sieve) -> Sheet:
    """`batches` have the columns `titles`."""
    values: dict[str, list[pa.Array]] = {title: [] for title in titles}
    places: dict[str, list[np.ndarray]] = {title: [] for title in titles}
    size = 0
    for rows in _gathered(_kept(batch, sieve, path) for batch in batches):
        check_shape(path, rows=(size := size + len(rows)))
        for title in titles:
            distinct, own = _encoded(rows[title])
            earlier = sum(map(len, values[title]))
            places[title].append((own + earlier).astype(np.min_scalar_type(earlier + len(distinct))))
            values[title].append(distinct)
    if not size:
        return Sheet(header, {title: pa.array([], pa.string()) for title in titles})
    columns = {title: pa.chunked_array(parts) for title, parts in values.items()}
    pa.default_memory_pool().release_unused()
    return Sheet(header, columns, places={title: np.concatenate(places.pop(title)) for title in titles})


def _encoded(column: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    if pa.types.is_dictionary(column.type) or pa.types.is_null(column.type):
        column = column.cast(pa.string())
    encoded = column.dictionary_encode(null_encoding="encode").combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def _kept(batch: pa.Table, sieve: Sieve, path: Path) -> pa.Table:
    if not sieve.keeps or not len(batch):
        return batch
    title = next((title for title in batch.column_names if sieve.is_column(name_key(title))), None)
    # An absent column is empty here, and is refused where it is used, unless the table may lack it.
    distinct, places = _encoded(batch[title] if title else pa.chunked_array([pa.nulls(len(batch))]))
    column = Column.of(distinct, f"{path.name}, column '{title}'").take(places)
    return batch.filter(sieve.keeps(column)[column.codes])


def _gathered(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    waiting, size = [], 0
    for batch in filter(len, batches):
        waiting.append(batch)
        size += len(batch)
        if size >= _ROWS_ENCODED_TOGETHER:
            yield pa.concat_tables(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting)
