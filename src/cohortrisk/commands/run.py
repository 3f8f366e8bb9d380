"""`cohortrisk run`: Snakemake on the shipped workflow, with a progress bar in place of its log."""

import json
import os
import sys
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path

from snakemake.cli import args_to_api, parse_args
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from cohortrisk.commands import alarms
from cohortrisk.config.shipped import ROOT
from cohortrisk.errors import InputError
from cohortrisk.workflow import progress

_SLURM_PROFILE = "profiles/slurm"


def run(study: str, options: list[str], fail_on: str | None = None) -> None:
    given_later, options = alarms.split_off_fail_on(options)
    if fail_on := fail_on or given_later:
        alarms.check_can_raise_alarms(study)
    if not Path(_SLURM_PROFILE).exists():
        options = [str(ROOT / option) if option == _SLURM_PROFILE else option for option in options]
    try:
        with redirect_stderr(StringIO()) as remarks:
            parser, arguments = parse_args(["--snakefile", str(ROOT / "Snakefile"), *options])
    except SystemExit as stop:
        if stop.code:
            raise InputError(remarks.getvalue().strip().rpartition("error: ")[2]) from None
        raise
    # Snakemake keeps only the last `--config`, so ours joins the user's.
    named = str(Path(study).absolute()) if Path(study).suffix else study
    arguments.config = [*(arguments.config or []), f"studies={json.dumps([named], ensure_ascii=False)}"]
    if arguments.cores is None and arguments.jobs is None:
        arguments.cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()

    if not (arguments.dryrun or arguments.verbose or arguments.logger):
        LoggerPluginRegistry().register_plugin("progress", progress)
        arguments.logger = ["progress"]
    has_finished = args_to_api(arguments, parser)
    if has_finished and fail_on and not (arguments.dryrun or arguments.unlock):
        alarms.exit_on_alarms(study)
    sys.exit(not has_finished)
