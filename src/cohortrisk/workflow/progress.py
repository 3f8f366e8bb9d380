"""A progress bar in place of Snakemake's log of jobs."""

import logging
import threading

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

_WORTH_SAYING = ("Nothing to be done", "Unlocked", "Creating conda", "Report created")


class Progress(logging.Filter):
    """A filter for Snakemake's logger that lets through only what the workflow does not say itself."""

    def __init__(self) -> None:
        super().__init__()
        self._bar: tqdm | None = None
        self._running: dict[int, str] = {}
        self._closed = threading.Event()
        self._a_job_failed = False

    def filter(self, record: logging.LogRecord) -> bool:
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
                    self.close()
            case LogEvent.JOB_ERROR | LogEvent.GROUP_ERROR:
                self._a_job_failed = True
                self.close()
        # The workflow's error handler prints the failed job's own message.
        is_about_a_job = self._a_job_failed or "CalledProcessError" in str(record.msg)
        return not is_about_a_job and (record.levelno >= logging.WARNING or str(record.msg).startswith(_WORTH_SAYING))

    def close(self) -> None:
        self._closed.set()
        if self._bar:
            self._bar.close()

    def _start(self, steps: int) -> None:
        # Without a terminal the bar is off, and each step gets a line.
        self._bar = tqdm(total=steps, disable=None, leave=False, bar_format="{n}/{total} {bar:20} {elapsed} {desc}")
        threading.Thread(target=self._keep_time, args=[self._bar], daemon=True).start()

    def _keep_time(self, bar: tqdm) -> None:
        while not self._closed.wait(0.5):
            bar.refresh()
