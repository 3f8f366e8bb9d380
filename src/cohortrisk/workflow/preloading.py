"""What a run's jobs will import, in the order in which they will need it."""

import inspect
from collections import Counter
from pathlib import Path

from cohortrisk.config.shipped import ROOT
from cohortrisk.models.base import Model
from cohortrisk.workflow.fingerprint import modules_imported_by


def module_groups(scripts: list[str], models: list[Model]) -> list[list[str]]:
    """Given each job's script and each fit's model. A solver that one job alone uses gains nothing."""
    kinds = Counter(Path(inspect.getfile(type(part))) for model in models for part in model.parts())
    groups = []
    for script in dict.fromkeys(scripts):
        groups.append(modules_imported_by(ROOT / "scripts" / f"{script}.py"))
        if script == "fit":
            groups += [modules_imported_by(kind) for kind, fits in kinds.items() if fits > 1]
    return groups
