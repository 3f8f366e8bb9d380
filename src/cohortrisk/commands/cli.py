"""The `cohortrisk` command. It imports nothing heavy, so that `--help` answers at once."""

import argparse
import sys
from importlib import import_module, metadata
from pathlib import Path

from cohortrisk.errors import print_in_utf8, problems_as_messages

_STUDY_HELP = "a study file, or a shipped study's name such as stroke or nhanes"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cohortrisk",
        description="Which clinical risk model works here, for whom does it work worse, why, and what repairs it?",
    )
    parser.add_argument("--version", action="version", version=f"cohortrisk {metadata.version('cohortrisk')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    def add_reading_options(command: argparse.ArgumentParser) -> None:
        command.add_argument("--encoding", help="of the file's text; UTF-8 by default")
        command.add_argument("--sheet", metavar="NAME", help="which sheet to read, if several of a workbook hold data")

    def add_overwrite(command: argparse.ArgumentParser) -> None:
        command.add_argument(
            "--overwrite", action="store_true", help="also replace a file that is yours, or that you have changed"
        )

    def add_model_options(command: argparse.ArgumentParser) -> None:
        command.add_argument(
            "--set",
            dest="values",
            metavar="INPUT=VALUE",
            action="append",
            default=[],
            help="give everyone this value, as in region=low; may be repeated",
        )
        command.add_argument(
            "--pretest", metavar="NAME", help="the equation whose risk an update such as calcium starts from"
        )

    init = command("init", "write a commented study file, with an example cohort or drafted from your own")
    init.add_argument("folder", metavar="DIR", type=Path, help="where study.yaml goes")
    data = init.add_mutually_exclusive_group()
    data.add_argument("--from", dest="source", metavar="FILE", type=Path, help="your cohort's table")
    data.add_argument("--omop", metavar="FOLDER", type=Path, help="your OMOP tables, or a DuckDB file that holds them")
    add_reading_options(init)
    add_overwrite(init)

    check = command("check", "read a study's data, fit nothing, and report every problem")
    check.add_argument("study", metavar="STUDY", help=_STUDY_HELP)
    check.add_argument(
        "--data", metavar="COHORT=DIR", action="append", default=[], help="the real files of a shipped cohort"
    )

    run = command("run", "run a study, writing results/ and work/ under the current folder")
    run.add_argument("study", metavar="STUDY", help=_STUDY_HELP)
    run.add_argument("--fail-on", choices=["drift"], help="exit with status 3 if `monitor` finds a drift or a shift")
    run.add_argument("options", metavar="...", nargs=argparse.REMAINDER, help="Snakemake's options, such as --cores 4")

    pool = command("pool", "pool the results that several sites sent, without their rows")
    pool.add_argument("folders", metavar="RESULTS_FOLDER", type=Path, nargs="+", help="one study's results at a site")
    pool.add_argument("--output", metavar="DIR", type=Path, required=True, help="where pooled.tsv and report.html go")

    score = command("score", "add each row's risk to a table of people")
    score.add_argument("file", metavar="FILE", type=Path, help="the people to score")
    score.add_argument("--equation", metavar="NAME", required=True, help="a shipped equation, or a saved model's file")
    score.add_argument("--output", metavar="FILE", type=Path, required=True, help="the rows, with risk and note added")
    score.add_argument("--extrapolate", action="store_true", help="also score people outside the validated ranges")
    add_model_options(score)
    score.add_argument(
        "--unit",
        dest="units",
        metavar="[INPUT=]UNIT",
        action="append",
        default=[],
        help="a column's unit, as in uacr=mg/mmol; mmol/L alone is for all lipids; may be repeated",
    )
    add_overwrite(score)
    add_reading_options(score)
    score.add_argument("--decimal", metavar="MARK", help="a point or a comma, where 1,234 or 1.234 leaves it open")
    score.add_argument("--study", metavar="STUDY", help="read FILE by this study's mapping and `variables`")
    score.add_argument("--cohort", metavar="NAME", help="with --study: whose mapping, if the study has several")

    calculator = command("calculator", "write an equation or a saved model as a web page, a workbook or SQL")
    calculator.add_argument(
        "--equation", metavar="NAME", required=True, help="a shipped equation, or a saved model's file"
    )
    calculator.add_argument("--output", metavar="FILE", type=Path, required=True, help="ending in .html, .xlsx or .sql")
    calculator.add_argument(
        "--dialect", help="for .sql: duckdb (the default), postgresql, sqlserver, bigquery or snowflake"
    )
    calculator.add_argument(
        "--extrapolate", action="store_true", help="for .sql: also score outside the validated ranges"
    )
    add_model_options(calculator)
    add_overwrite(calculator)

    size = command("size", "say how many people are needed to develop or validate a model, before there are data")
    size.add_argument("--risk", type=float, help="the share with a yes or no outcome, as a fraction")
    size.add_argument("--rate", type=float, help="a timed outcome's events per person-year")
    size.add_argument("--follow-up", metavar="YEARS", type=float, help="a timed outcome's mean follow-up")
    size.add_argument("--horizon", metavar="YEARS", type=float, help="when a timed outcome's risk is predicted for")
    size.add_argument(
        "--parameters", metavar="N", type=int, help="to develop: the coefficients of all candidate predictors"
    )
    size.add_argument("--r2", type=float, help="to develop: the Cox-Snell R squared that you expect")
    size.add_argument("--c", type=float, help="the C that you expect")
    size.add_argument("--threshold", type=float, help="to validate: a risk threshold, for net benefit")
    size.add_argument(
        "--widths",
        metavar=("OE", "SLOPE", "C"),
        type=float,
        nargs=3,
        default=[0.2, 0.2, 0.1],
        help="to validate: the 95%% intervals' widths; 0.2, 0.2 and 0.1 by default",
    )

    command("equations", "list the shipped equations with their outcomes, inputs, ranges and verification")
    return parser


def main() -> None:
    print_in_utf8()
    arguments = vars(_parser().parse_args())
    name = arguments.pop("command")
    try:
        with problems_as_messages():
            getattr(import_module(f"cohortrisk.commands.{name}"), name)(**arguments)
    except KeyboardInterrupt:
        sys.exit(130)
