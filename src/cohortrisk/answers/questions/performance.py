"""Does each model work here?"""

from cohortrisk.answers.answer import VERDICTS, Answer, but, faulty_groups, folded, texts_of, verdicts
from cohortrisk.answers.readout import Readout
from cohortrisk.columns import EVERYONE
from cohortrisk.phrases import listed, quoted

ORDER = 20


def answer(results: Readout) -> Answer:
    found = verdicts(results)
    better = texts_of(results.rows("findings", kind="better_model"))
    faults = results.rows("findings", kind="miscalibration", subgroup=EVERYONE)
    overall = texts_of(faults)
    if len(found) < 2:
        shown = texts_of([*found.values(), *(row for row in faults if row.model in found)])
        shown += [
            f"But it{fault}" for name, row in found.items() if row.reason == "fit" and (fault := but(results, name))
        ]
        return folded("Is the model fit to use here?", shown, [text for text in overall if text not in shown])
    shown = [] if any(row.reason == "fit" for row in found.values()) else ["No model is shown to be fit to use."]
    for reason, (words, _) in VERDICTS.items():
        if names := [quoted(results.context.models[name]) for name, row in found.items() if row.reason == reason]:
            shown.append(f"{words}: {listed(names, None if reason == 'fit' else 4)}.")
        if reason == "fit":
            shown += _exceptions(results, [name for name, row in found.items() if row.reason == reason])
    return folded("Which models are fit to use here?", shown, [*texts_of(list(found.values())), *overall, *better])


def _exceptions(results: Readout, fit: list[str]) -> list[str]:
    faulty = [name for name in fit if faulty_groups(results, name)]
    if len(faulty) > 2:
        return [f"That is overall: {len(faulty)} of them are miscalibrated in some groups."]
    return [f"But {quoted(results.context.models[name])}{but(results, name)}" for name in faulty]
