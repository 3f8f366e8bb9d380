"""Does a repair help?"""

from cohortrisk.answers.answer import Answer, but, faulty_groups, folded, verdicts
from cohortrisk.answers.readout import Readout
from cohortrisk.metrics.catalog import LEVEL
from cohortrisk.phrases import listed, quoted, sentence

ORDER = 40


def answer(results: Readout) -> Answer:
    rows = results.rows("findings", kind="verdict", reason="repaired")
    repaired = [
        sentence(row.text) + (f" But it{fault}" if (fault := but(results, row.model)) else "")
        for row in sorted(rows, key=lambda row: len(faulty_groups(results, row.model)))
    ]
    broken = [name for name, row in verdicts(results).items() if row.reason == "miscalibrated"]
    if broken and not repaired:
        tried = {model: base for model, base in results.context.wraps.items() if base in broken}
        levels = {row.model: row.reason for row in results.rows("findings", kind="verdict", metric=LEVEL.name)}
        if any(row.reason == "circular" for row in verdicts(results).values()):
            repaired = ["The repairs that look calibrated were fitted to these same people. Auditor them in others."]
        elif tried:
            repaired = ["No repair that was tried is shown to be calibrated in both level and slope."]
        else:
            repaired = ["No repair of a miscalibrated model was tried. The study file's key “repairs” tries several."]
        labels = results.context.models
        mended = [model for model, base in tried.items() if (levels.get(base), levels.get(model)) == ("poor", "good")]
        if right := [quoted(labels[model]) for model in mended if model in labels]:
            repaired.append(f"The level is put right by {listed(right, 4)}.")
    return folded("What repairs it?", repaired[:2], repaired[2:])
