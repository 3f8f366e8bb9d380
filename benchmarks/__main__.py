"""Run the benchmarks and print their table: `python -m benchmarks [NAME ...] [--quick]`.

R and the peers are installed from conda-forge where they are lacking, with micromamba or conda.
The variable COHORTRISK_NHANES may name a folder of NHANES files, which are otherwise downloaded.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.timing import CORES, HERE, Comparison, Measured, verdict

R_ENVIRONMENT = Path.home() / ".cache" / "cohortrisk" / "r"
R_PACKAGES = ["survival", "riskregression", "pec", "ranger", "glmnet", "metafor", "geepack", "jsonlite", "data.table"]
R_PACKAGES += ["cmprsk", "mice"]


def install_r() -> None:
    installed = {file.name.rsplit("-", 2)[0] for file in R_ENVIRONMENT.glob("conda-meta/*.json")}
    if lacking := [f"r-{name}" for name in ["base", *R_PACKAGES] if f"r-{name}" not in installed]:
        installer = (
            shutil.which("micromamba") or shutil.which("conda") or sys.exit("Install micromamba or conda first.")
        )
        options = ["--quiet", "--yes", "--prefix", str(R_ENVIRONMENT), "--override-channels", "--channel=conda-forge"]
        subprocess.run([installer, "install" if installed else "create", *options, *lacking], check=True)
    os.environ["PATH"] = f"{R_ENVIRONMENT / 'bin'}{os.pathsep}{os.environ['PATH']}"


def _cost(measured: Measured | None) -> str:
    return f"{measured.seconds:,.2f} s, {measured.peak_mb:,.0f} MB" if measured else ""


def table_row(comparison: Comparison) -> str:
    ratio, goal = "", comparison.own_goal
    if comparison.theirs:
        times = comparison.theirs.seconds / comparison.ours.seconds
        ratio = f"{times:,.0f}" if times >= 20 else f"{times:.2f}" if times < 1 else f"{times:.1f}"
        if comparison.goal:
            is_met = times >= comparison.goal and not comparison.is_less_accurate
            goal = f"{comparison.goal:.3g}, {verdict(is_met)}"
    costs = [_cost(comparison.ours), comparison.peer, _cost(comparison.theirs)]
    return f"| {' | '.join([comparison.work, *costs, ratio, goal, comparison.accuracy])} |"


def main() -> None:
    known = [path.stem for path in sorted(HERE.glob("[a-z]*.py")) if "\ndef run(quick" in path.read_text()]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)}; by default all")
    parser.add_argument("--quick", action="store_true", help="leave out the largest sizes")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"unknown benchmark {unknown.pop()}")
    install_r()
    print(f"{platform.system()} {platform.machine()}, {CORES} cores")
    # `goals` runs these two as well.
    for name in arguments.names or [name for name in known if name not in ("release", "score")]:
        print(f"\n### {name}\n\n| Work | Ours | Peer | Theirs | Times as fast | Goal | Accuracy |\n{'|---' * 7}|")
        for comparison in import_module(f"benchmarks.{name}").run(arguments.quick):
            print(table_row(comparison), flush=True)


if __name__ == "__main__":
    main()
