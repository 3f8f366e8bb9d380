"""One process that imports a local run's libraries once, and forks each job.

Imports would otherwise take a third to a half of a run. A job is still a process of its own, and the preloader
never runs a step or reads data, so no job sees another's state.
"""

import atexit
import gc
import json
import os
import runpy
import select
import shutil
import signal
import socket
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from cohortrisk.workflow.launch import ADDRESS


def start(module_groups: list[list[str]], environment: dict[str, str]) -> None:
    """Serve the jobs that this process launches from now on. The groups are imported in turn, between jobs."""
    folder = tempfile.TemporaryDirectory(prefix="cohortrisk-")  # Only its owner can reach the socket.
    address = f"{folder.name}/jobs"
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(address)
        except OSError:  # Some temporary folders take no socket, and jobs then start by themselves.
            folder.cleanup()
            return
        listener.listen()
        command = [sys.executable, "-P", "-m", __name__, str(listener.fileno()), json.dumps(module_groups)]
        variables = os.environ | environment
        server = Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, pass_fds=[listener.fileno()], env=variables)
    os.environ[ADDRESS] = address
    for stop in (folder.cleanup, server.wait, server.kill):
        atexit.register(stop)


def _serve(listener: socket.socket, module_groups: list[list[str]]) -> None:
    """Until standard input closes, as it does however the run ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, _collect_finished_jobs)
    while True:
        if module_groups:
            _preload(module_groups.pop(0))
        while ready := select.select([listener, sys.stdin], [], [], 0 if module_groups else None)[0]:
            if sys.stdin in ready:
                return
            with listener.accept()[0] as connection:
                if not os.fork():
                    try:
                        listener.close()
                        connection.send(bytes([_run_job(connection)]))
                    finally:
                        os._exit(0)


def _collect_finished_jobs(*_: object) -> None:
    """So that their time and memory count as the run's."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _preload(modules: list[str]) -> None:
    with suppress(Exception):  # The job that needs the module will meet the same error, and report it.
        for module in modules:
            import_module(module)
        if kernels := sys.modules.get("cohortrisk.metrics.compiled"):
            kernels.backwards(0)  # Numba sets itself up at the first call.
    if duckdb := sys.modules.get("duckdb"):
        duckdb.default_connection().close()  # Importing it starts threads, which must not be there at a fork.
    gc.freeze()


def _run_job(connection: socket.socket) -> int:
    """As Python would run the launcher's command, with its streams and environment. Returns the exit status."""
    for stream, given in enumerate(socket.recv_fds(connection, 1, 3)[1]):
        os.dup2(given, stream)
        os.close(given)
    sys.argv, environment = json.loads(connection.makefile("rb").readline())
    os.environ.update(environment)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_with_launcher, args=[connection], daemon=True).start()
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
        return 0
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        return int(bool(stop.code))
    except Exception:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


def _end_with_launcher(connection: socket.socket) -> None:
    """Snakemake and the terminal stop a job by stopping its launcher. It gets a moment to remove its drafts."""
    with suppress(OSError):
        connection.recv(1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(2)
    os._exit(1)


if __name__ == "__main__":
    with socket.socket(fileno=int(sys.argv[1])) as inherited:
        _serve(inherited, json.loads(sys.argv[2]))
        shutil.rmtree(Path(inherited.getsockname()).parent)
