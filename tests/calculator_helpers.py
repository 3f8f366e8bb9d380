"""Run a calculator where its users would: in a browser, in LibreOffice and in a database."""

import io
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd

from cohortrisk.models.calculators.dialects import DIALECTS
from cohortrisk.models.calculators.page import write_page
from cohortrisk.models.calculators.query import query_of
from cohortrisk.models.calculators.workbook import write_workbook

FILL_IN = """(people) => people.map((person) => {
    for (const [name, value] of Object.entries(person)) document.getElementsByName(name)[0].value = value;
    document.dispatchEvent(new Event("input"));
    const outputs = [...document.querySelectorAll("[id^=result-]")];
    return Object.fromEntries(outputs.map((one) => [one.id.slice(7), parseFloat(one.dataset.value)]));
})"""


@contextmanager
def opened(browser, file):
    """With no network. Any console message, error or dialog fails the test."""
    page, complaints = browser.new_page(offline=True), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(complaint))
    page.goto(file.as_uri())
    yield page
    page.close()
    assert not complaints


def in_browser(browser, calculator, people, folder):
    write_page(calculator, folder / "page.html")
    typed = people.map(lambda value: value if isinstance(value, str) else "" if pd.isna(value) else f"{value:.17g}")
    with opened(browser, folder / "page.html") as page:
        return pd.DataFrame(page.evaluate(FILL_IN, typed.to_dict("records")), dtype=float)


def in_duckdb(calculator, people):
    patients = people.assign(row=range(len(people)))  # noqa: F841
    return duckdb.sql(query_of(calculator, DIALECTS["duckdb"])).df().sort_values("row", ignore_index=True)


@contextmanager
def postgresql():
    """A server of our own, with no port, on a socket in a private folder. Gives a function that runs SQL in it."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments, text=""):
            done = subprocess.run(
                [programs / program, *arguments], input=text, user=user, cwd=folder, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
            return done.stdout

        def run(script):
            options = ["--host", folder, "--dbname", "postgres", "--csv", "--quiet", "--no-psqlrc"]
            output = call("psql", *options, "--set", "ON_ERROR_STOP=1", text=f"begin;\n{script};\nrollback;")
            return pd.read_csv(io.StringIO(output))

        call("initdb", "--no-sync", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "data")
        settings = f"-c listen_addresses='' -c unix_socket_directories={folder} -c fsync=off"
        call("pg_ctl", "start", "--wait", "--pgdata=data", "--log=log", "-o", settings)
        try:
            yield run
        finally:
            call("pg_ctl", "stop", "--pgdata=data", "--mode=immediate")


def in_postgresql(run, calculator, people):
    """Whole numbers go in integer columns, where division would truncate, and a yes or no in boolean ones."""
    people, types = people.assign(row=range(len(people))), {"row": "integer"}
    for entry in calculator.entries:
        if entry.type == "number" and (people[entry.name].dropna() % 1 == 0).all():
            types[entry.name] = "integer"
        else:
            types[entry.name] = {"number": "numeric", "yes_no": "boolean", "category": "varchar(80)"}[entry.type]
    columns = ", ".join(f'"{name}" {types[name]}' for name in people)
    rows = people.to_csv(index=False, header=False, float_format="%.17g")
    load = f"create table patients ({columns});\ncopy patients from stdin csv;\n{rows}\\.\n"
    return run(load + query_of(calculator, DIALECTS["postgresql"])).sort_values("row", ignore_index=True)


def recalculated(books, folder):
    files = [folder / f"{number}.xlsx" for number in range(len(books))]
    for book, file in zip(books, files, strict=True):
        book.save(file)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out", *files]
    subprocess.run(command, check=True, capture_output=True)
    return [openpyxl.load_workbook(folder / "out" / file.name, data_only=True).worksheets[0] for file in files]


def in_libreoffice(calculator, people, folder):
    """For each person's entries, the recalculated rows of the first sheet by their labels."""
    write_workbook(calculator, folder / "empty.xlsx")
    books = [openpyxl.load_workbook(folder / "empty.xlsx") for _ in people]
    for book, person in zip(books, people, strict=True):
        cells = [cell for (cell,) in book.worksheets[0].iter_rows(min_col=2, max_col=2) if not cell.protection.locked]
        for entry, cell in zip(calculator.entries, cells, strict=True):
            if not pd.isna(value := person.get(entry.name)):
                is_truth = entry.type == "yes_no" and isinstance(value, float)
                cell.value = ("no", "yes")[int(value)] if is_truth else value
                cell.data_type = "s" if isinstance(cell.value, str) else "n"
    return [{row[0]: row[1:3] for row in sheet.values if row[0]} for sheet in recalculated(books, folder)]
