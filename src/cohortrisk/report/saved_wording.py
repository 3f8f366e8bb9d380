"""A saved model as it leaves its study: in the study's words, and with the ranges that may be shown."""

from cohortrisk.models.equations.format import FORMAT, Equation, Input
from cohortrisk.models.folds import SavedModel
from cohortrisk.report.overview import Overview, VariableInfo


def for_others(saved: SavedModel, study: Overview) -> Equation:
    equation = saved.equation
    ranges = next((one for people, one in sorted(saved.ranges.items()) if people >= study.min_cell), {})

    def described(name: str, given: Input) -> Input:
        variable = study.variables.get(name, VariableInfo(label=equation.label_of(name)))
        reworded = {
            level: label
            for level, label in variable.levels.items()
            if level in equation.levels_of(name) and label != equation.label_of_level(name, level)
        }
        return given.model_copy(
            update={
                "fitted_range": ranges.get(name),
                "label": given.label if variable.label == equation.label_of(name) else variable.label,
                "level_labels": given.level_labels | reworded,
            }
        )

    return equation.model_copy(
        update={
            "format": FORMAT,
            "label": study.models[saved.model].label if saved.model in study.models else equation.label,
            "inputs": {name: described(name, given) for name, given in equation.inputs.items()},
            "simulated": study.simulated,
        }
    )
