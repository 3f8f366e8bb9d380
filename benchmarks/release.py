"""Whole studies and the tests, beside the last release in the same environment. This needs the git history."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import HERE, Comparison, Measured, measure

RELEASE, COMMIT = "the last release", "4f8e109"


def _in_both(folder: Path, *arguments: str, in_checkout: bool = False) -> Iterator[Measured]:
    """Ours, and then the release's."""
    for checkout in (HERE.parent, folder / "release"):
        empty = Path(tempfile.mkdtemp(dir=folder))
        command = ["env", f"PYTHONPATH={checkout / 'src'}", sys.executable, "-m", *arguments]
        yield measure(*command, cwd=checkout if in_checkout else empty)
        shutil.rmtree(empty)


def run(quick: bool) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", HERE.parent, folder / "release"], check=True)
        subprocess.run(["git", "checkout", "--quiet", COMMIT], cwd=folder / "release", check=True)
        (folder / "shared").symlink_to(HERE.parents[1] / "shared")
        subprocess.run([sys.executable, "-m", "compileall", "-q", HERE.parent / "src", folder / "release"], check=True)
        list(_in_both(folder, "cohortrisk", "run", "stroke", "results/stroke/metrics.tsv"))  # Compiles the kernels.
        for study, goal in {"stroke": 2, **({} if quick else {"mesa_race_free": 3})}.items():
            ours, theirs = _in_both(folder, "cohortrisk", "run", study)
            yield Comparison(f"`{study}`, empty folder to report and manuscript", RELEASE, ours, theirs, goal)
        if not quick:
            ours, theirs = _in_both(folder, "pytest", in_checkout=True)
            yield Comparison("`pytest`", RELEASE, ours, theirs, 2)
