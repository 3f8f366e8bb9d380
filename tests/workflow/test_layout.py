"""What keeps the tree in order: one-way imports, pins that agree, and rules that are complete."""

import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions

import pytest
import yaml
from workflow_helpers import REPOSITORY

SOURCE = REPOSITORY / "src" / "cohortrisk"
ORDER = "errors columns phrases target sql config metrics groups files cohorts simulate models answers evaluate study"
ORDER = [*ORDER.split(), "disclosure", "plots", "report", "workflow", "commands", "__main__"]
CONDA_NAMES = {"python-duckdb": "duckdb", "matplotlib-base": "matplotlib", "seaborn-base": "seaborn"}
RULES = dict(
    re.findall(
        r"^rule (\w+):\n((?:    .*\n)+)", "".join(f.read_text() for f in REPOSITORY.glob("workflow/*.smk")), re.M
    )
)


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, file
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def pins_of(environment):
    listed = yaml.safe_load(environment.read_text())["dependencies"]
    entries = [pin for entry in listed for pin in (entry["pip"] if isinstance(entry, dict) else [entry])]
    pins = (re.split("=+", entry)[:2] for entry in entries if entry not in ("pip", "python=3.11"))
    return {CONDA_NAMES.get(name, name): version for name, version in pins}


def test_imports_run_one_way():
    for file in SOURCE.rglob("*.py"):
        package = file.relative_to(SOURCE).parts[0].removesuffix(".py")
        used = {parts[1] for parts in imports_of(file) if parts[0] == "cohortrisk"} - {package}
        allowed = ["errors"] if package in ("metrics", "__init__") else ORDER[: ORDER.index(package)]
        assert used <= set(allowed), file


def test_no_modules_import_each_other_in_a_circle():
    modules = {("cohortrisk", *file.relative_to(SOURCE).with_suffix("").parts): file for file in SOURCE.rglob("*.py")}
    graph = {
        name: {one for parts in imports_of(file) for one in (tuple(parts), tuple(parts[:-1])) if one in modules}
        for name, file in modules.items()
    }
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(modules)


def test_no_two_classes_share_a_name():
    trees = (ast.parse(file.read_text()) for file in SOURCE.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_only_the_command_line_knows_of_snakemake():
    knowing = {file.name for file in SOURCE.rglob("*.py") if any("snakemake" in parts[0] for parts in imports_of(file))}
    assert knowing == {"run.py", "progress.py"}


@pytest.mark.parametrize("environment", sorted((REPOSITORY / "envs").glob("*.yaml")), ids=lambda path: path.stem)
def test_conda_pins_equal_the_projects(environment):
    required = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"]
    assert pins_of(environment).items() <= dict(entry.split(";")[0].split("==") for entry in required).items()


@pytest.mark.parametrize("rule", [name for name in RULES if name != "name_documents"])
def test_a_rule_is_complete(rule):
    directives = set(re.findall(r"^    (\w+):", RULES[rule], re.M))
    assert directives >= {"output", "log", "benchmark", "conda", "threads", "resources", "params", "script"}
    assert "config" not in RULES[rule]


def modules_pinned_in(*environments):
    pinned = {name for environment in environments for name in pins_of(environment)}
    return {
        module
        for module, providers in packages_distributions().items()
        if pinned & {name.lower().replace("_", "-").removesuffix("-cpu") for name in providers}
    }


def test_each_script_loads_without_the_libraries_that_its_environment_lacks():
    everywhere = modules_pinned_in(*REPOSITORY.glob("envs/*.yaml"))
    for script, environment in {
        re.search(r"(?s)envs/(\S+yaml).*scripts/(\w+)", rule).group(2, 1) for rule in RULES.values() if "envs/" in rule
    }:
        lacking = dict.fromkeys(everywhere - modules_pinned_in(REPOSITORY / "envs" / environment))
        code = f"import runpy, sys; sys.modules.update({lacking}); runpy.run_path('scripts/{script}.py')"
        loaded = subprocess.run(
            [sys.executable, "-c", code], cwd=REPOSITORY, capture_output=True, text=True, check=False
        )
        assert loaded.returncode == 0, loaded.stderr


def test_every_library_that_the_jobs_import_is_pinned():
    files = [file for file in SOURCE.rglob("*.py") if file.name not in ("run.py", "progress.py", "query.py")]
    imported = {parts[0] for file in files if file.suffix == ".py" for parts in imports_of(file)}
    with_others = {"markupsafe", "fontTools"}  # Jinja and matplotlib bring these.
    needed = imported - {"cohortrisk", *with_others, *sys.stdlib_module_names}
    assert needed <= modules_pinned_in(*REPOSITORY.glob("envs/*.yaml"))
