"""`cohortrisk score`: add each row's risk to a table."""

from pathlib import Path

from cohortrisk.models.score import score_file


def score(
    file: Path, equation: str, output: Path, extrapolate: bool, encoding: str | None, pretest: str | None = None
) -> None:
    scored = score_file(file, equation, output, extrapolate=extrapolate, encoding=encoding, pretest=pretest)
    print(*scored.messages, sep="\n")
