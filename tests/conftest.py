import os
import shutil
from functools import cache
from pathlib import Path

import pytest
from workflow_helpers import snakemake

REPOSITORY = Path(__file__).resolve().parents[1]
# The tests start thousands of jobs. Where this is set, each would compile our source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(scope="session")
def shared():
    """Outside data and test vectors, which are kept beside the repository and not in it."""
    folder = REPOSITORY.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the outside data in ../shared")
    return folder


@pytest.fixture(scope="session")
def shipped_run(tmp_path_factory, request):
    """Run a shipped study at full size, once, and give the folder that holds its `results/` and `work/`."""
    folder = tmp_path_factory.mktemp("shipped")

    @cache
    def run(study):
        config = [f"data={{nhanes: {request.getfixturevalue('shared')}/data/nhanes}}"] if "nhanes" in study else []
        snakemake(folder, study, config=config)
        return folder

    return run


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("NEEDS_BROWSER") else pytest.skip)("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
