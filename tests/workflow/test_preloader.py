"""A job behaves the same whether it is forked from the preloader or is a Python of its own."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from models_helpers import model
from workflow_helpers import COX, REPOSITORY

from cohortrisk.workflow import launch
from cohortrisk.workflow.jobs import ENVIRONMENT
from cohortrisk.workflow.preloading import module_groups

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux alone")

SCRIPTS = [script.stem for script in (REPOSITORY / "scripts").glob("*.py")]
RUN = """
import os, sys
from cohortrisk.workflow import launch, preloader
preloader.start([["colorsys"], ["no_such_module"]], {})
print(os.environ[launch.ADDRESS], flush=True)
sys.stdin.read()
"""


@contextmanager
def a_run():
    with subprocess.Popen([sys.executable, "-c", RUN], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        yield run, run.stdout.readline().strip()


@pytest.fixture(scope="module", params=["forked", "alone"])
def address(request):
    with a_run() as (_, address):
        yield address if request.param == "forked" else f"{address}.gone"


def started(folder, address, code, *arguments):
    (folder / "job.py").write_text(f"import os, sys, time\n{code}")
    command = [sys.executable, "-IS", launch.__file__, folder / "job.py", *arguments]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(command, env=os.environ | {launch.ADDRESS: address, "OWN": "é"}, text=True, **streams)


def ends(pid):
    for _ in range(1000):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


def test_a_job_has_its_own_arguments_input_and_environment(tmp_path, address):
    code = "print(sys.argv[1:], input(), os.environ['OWN'], __name__, 'colorsys' in sys.modules)"
    job = started(tmp_path, address, code, "a b", "$(c)\n")
    assert job.communicate("given") == (f"['a b', '$(c)\\n'] given é __main__ {Path(address).exists()}\n", "")
    assert job.returncode == 0


@pytest.mark.parametrize(
    ("code", "message"),
    [("sys.exit('error: why')", "error: why\n"), ("1 / 0", "by zero\n"), ("os.kill(os.getpid(), 9)", "")],
)
def test_a_failure_is_passed_on(tmp_path, address, code, message):
    job = started(tmp_path, address, code)
    assert job.communicate()[1].endswith(message)
    assert job.returncode != 0


def test_no_job_sees_what_another_changed(tmp_path, address):
    code = "import colorsys\nprint(hasattr(colorsys, 'seen'))\ncolorsys.seen = True"
    assert [started(tmp_path, address, code).communicate()[0] for _ in range(2)] == ["False\n"] * 2


def test_killing_the_launcher_ends_the_job(tmp_path, address):
    with started(tmp_path, address, "print(os.getpid(), flush=True)\ntime.sleep(600)") as job:
        pid = int(job.stdout.readline())
        job.kill()
        assert ends(pid)


@pytest.mark.parametrize("is_killed", [False, True])
def test_the_preloader_is_private_and_ends_with_the_run(is_killed):
    with a_run() as (run, address):
        (preloader,) = psutil.Process(run.pid).children()
        assert Path(address).parent.stat().st_mode & 0o077 == 0
        if is_killed:
            run.kill()
    assert ends(preloader.pid)
    assert not Path(address).parent.exists()


def test_a_solver_is_preloaded_only_for_several_fits():
    groups = module_groups(["fit", "fit", "fit", "evaluate"], [model(**COX)] * 2 + [model(**COX | {"kind": "forest"})])
    modules = [module for group in groups for module in group]
    assert modules.index("cohortrisk.models.fitting.cox") < modules.index("cohortrisk.study.evaluation")
    assert "cohortrisk.models.fitting.forest" not in modules


def test_no_library_starts_a_thread_that_a_fork_would_lose():
    code = (
        "import pkgutil, psutil; from cohortrisk.models import fitting; from cohortrisk.workflow import preloader as p;"
        "names = [f'{fitting.__name__}.{one.name}' for one in pkgutil.iter_modules(fitting.__path__)];"
        f"[p._preload(group) for group in [names, *{module_groups(SCRIPTS, [])}]];"
        "print(*(open(f'/proc/self/task/{one.id}/comm').read() for one in psutil.Process().threads()[1:]))"
    )
    threads = subprocess.check_output([sys.executable, "-c", code], env=os.environ | ENVIRONMENT, text=True)
    # Arrow's allocator provides for forks itself.
    assert set(threads.split()) <= {"jemalloc_bg_thd"}
