import os
import subprocess
import sys

from cohortrisk.metrics import compiled

find_folder = compiled._cache_folder.__wrapped__


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    code = "from cohortrisk.metrics.compiled import backwards; print(backwards(3))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "file")}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"[2 1 0]\n"


def test_the_folder_changes_with_any_kernels_source(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiled, "__file__", str(tmp_path / "metrics" / "compiled.py"))
    (tmp_path / "sums.py").write_text("@kernel\ndef one(): return 1")
    before = find_folder()
    (tmp_path / "sums.py").write_text("@kernel\ndef one(): return 2")
    assert find_folder() != before


def test_concurrent_jobs_share_one_cache(tmp_path):
    code = "from cohortrisk.metrics.estimates import uno_c; print(uno_c([1, 2], [1, 0], [0.1, 0.1], 2))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    jobs = [subprocess.Popen([sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE) for _ in "ab"]
    assert [job.communicate()[0] for job in jobs] == [b"0.5\n"] * 2
    assert len(list(tmp_path.glob("cohortrisk/kernels-*/*/*_censoring*.nbi"))) == 1


def test_the_catalog_and_the_cox_solver_do_not_import_numba():
    code = "import sys, cohortrisk.metrics.catalog, cohortrisk.metrics.cox; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
