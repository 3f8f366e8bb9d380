"""A Snakemake logger plugin that shows a progress bar in place of the log of jobs."""

import logging
import sys
import threading

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm


class LogHandler(LogHandlerBase):
    writes_to_stream, writes_to_file, needs_rulegraph = True, False, False
    has_filter, has_formatter = True, False

    def __post_init__(self) -> None:
        self._bar: tqdm | None = None
        self._running: dict[int, str] = {}
        self._finished = threading.Event()
        self._a_job_failed = False
        self._held: list[logging.LogRecord] = []

    def emit(self, record: logging.LogRecord) -> None:
        details = vars(record)
        match details.get("event"):
            case LogEvent.RUN_INFO:
                self._start(details["stats"]["total"])
            case LogEvent.JOB_INFO if self._bar and details["output"]:
                wildcards = details["wildcards"]
                subject = wildcards.get("model") or wildcards.get("cohort", "").partition("-")[0]
                step = f"{details['rule_name'].replace('_', ' ')} {subject}".strip()
                self._running[details["jobid"]] = step
                self._bar.set_description_str(", ".join(dict.fromkeys(self._running.values())))
                if self._bar.disable:
                    print(f"[{self._bar.n}/{self._bar.total}] {step}", flush=True)
            case LogEvent.JOB_FINISHED if self._bar:
                self._running.pop(details["job_id"], None)
                self._bar.n += 1
                if self._bar.n == self._bar.total:
                    self._stop()
            case LogEvent.JOB_ERROR | LogEvent.GROUP_ERROR:
                # The workflow's error handler prints the job's own message, and all that follows repeats it.
                self._a_job_failed = True
                self._stop()
            case _:
                self._held.append(record)

    def close(self) -> None:
        """Where no job ran, the last message says why. Otherwise only a fault of Snakemake's own is worth showing."""
        self._stop()
        faults = [record for record in self._held if record.levelno >= logging.WARNING and not self._a_job_failed]
        for record in faults or (self._held[-1:] if self._bar is None else []):
            print(self.format(record), file=sys.stderr)
        self._held.clear()
        super().close()

    def _start(self, steps: int) -> None:
        # Without a terminal the bar is off, and each step gets a line.
        self._bar = tqdm(total=steps, disable=None, leave=False, bar_format="{n}/{total} {bar:20} {elapsed} {desc}")
        threading.Thread(target=self._keep_time, args=[self._bar], daemon=True).start()

    def _keep_time(self, bar: tqdm) -> None:
        while not self._finished.wait(0.5):
            bar.refresh()

    def _stop(self) -> None:
        self._finished.set()
        if self._bar is not None:
            self._bar.close()
