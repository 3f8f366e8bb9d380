"""Write a table as its cohort delivers it, with the same bytes on every run."""

import gzip
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

_NOTICE = "SIMULATED stand-in. No row describes a real person."
_SAS_TIMESTAMP = re.compile(rb"\d\d[A-Z]{3}\d\d:\d\d:\d\d:\d\d")
_SAS_TIMESTAMPS_IN_HEADER = 4


def write_csv(table: pd.DataFrame, path: Path) -> None:
    path.write_bytes(_delimited(table, ","))


def write_xpt(table: pd.DataFrame, path: Path) -> None:
    import pyreadstat

    text_columns = dict.fromkeys(table.select_dtypes(object), "")
    pyreadstat.write_xport(table.fillna(text_columns), str(path), file_label="SIMULATED", table_name=path.stem)
    # On Windows, pyreadstat cannot read a file that is dated before 1970.
    path.write_bytes(_SAS_TIMESTAMP.sub(b"01JAN00:00:00:00", path.read_bytes(), _SAS_TIMESTAMPS_IN_HEADER))


def write_dbgap(table: pd.DataFrame, folder: Path, study: str, name: str, consent: str, label: str) -> None:
    """One consent group's file. `study` is like phs999999.v1.p1 and `name` like pht999999.v1.DEMO."""
    study_version, participants = study.rsplit(".", 1)
    table_version, table_name = name.rsplit(".", 1)
    accession = f"{table_version}.{participants}.{consent}"
    variables = (f"phv{99_000_000 + place}.v1.{participants}.{consent}" for place in range(1, table.shape[1]))
    header = [
        f"# Study accession: {study}",
        f"# Table accession: {accession}",
        f"# Consent group: {label}",
        f"# Citation instructions: {_NOTICE}",
        "# There is nothing to cite.",
        "#",
        "# 1) The layout follows dbGaP's.",
        "# 2) The variable accessions are invented.",
        "",
        "\t".join(["##", *variables]),
    ]
    content = "\n".join([*header, ""]).encode() + _delimited(table, "\t")
    path = folder / f"{study_version}.{accession}.{table_name}.{label}.txt.gz"
    path.write_bytes(gzip.compress(content, compresslevel=1, mtime=0))


def _delimited(table: pd.DataFrame, delimiter: str) -> bytes:
    # Arrow, unlike pandas, writes the number 54.0 as 54.
    options = pyarrow.csv.WriteOptions(delimiter=delimiter, quoting_style="none", quoting_header="none")
    buffer = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), buffer, options)
    return buffer.getvalue().to_pybytes()
