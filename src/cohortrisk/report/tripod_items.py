"""The items of TRIPOD+AI (Collins et al., BMJ 2024;385:e078378), in our own words."""

from typing import NamedTuple


class Item(NamedTuple):
    number: str
    asks: str
    tables: str = ""
    """The published tables that bear on it, if they have rows."""
    left_to_author: str = ""
    """What a run cannot know of an item that it answers in part."""


ITEMS = [
    Item("1", "A title that names the kind of study, the people and the outcome"),
    Item("2", "An abstract"),
    Item("3a", "The clinical setting, and why a model is needed"),
    Item("3b", "Whom the model is for, who uses it, and at what point in care"),
    Item("3c", "Health inequalities already known between groups"),
    Item("4", "The aims"),
    Item("5a", "Where the data come from", "flow", "why these sources, and whom they represent"),
    Item("5b", "The dates that the data cover", "characteristics", "the calendar dates"),
    Item("6a", "The setting and the centres"),
    Item("6b", "Who was eligible", "flow", "how people came to be in the files"),
    Item("6c", "Treatments received, and how they were handled"),
    Item(
        "7",
        "How data were prepared and checked, and whether alike in all groups",
        "flow missingness",
        "what was done before the files were delivered",
    ),
    Item(
        "8a",
        "The outcome, and the period that it covers",
        "event_types incidence",
        "how it was ascertained, and why it was chosen",
    ),
    Item("8b", "Who assessed the outcome, where that took judgement"),
    Item("8c", "Whether the outcome was assessed blind"),
    Item("9a", "The candidate predictors", "importance", "why these"),
    Item("9b", "How predictors are defined", "characteristics", "how and when each was measured"),
    Item("9c", "Who assessed the predictors, where that took judgement"),
    Item("10", "Why the sample is large enough", "events_needed detectable_gaps", "how the size was arrived at"),
    Item("11", "How missing data were handled", "missingness scoring", "why values are missing"),
    Item("12a", "How the data were divided", "flow"),
    Item("12b", "How predictors enter the models", "coefficients"),
    Item("12c", "The kinds of model, their tuning and their internal validation", "tuning", "why these kinds"),
    Item("12d", "How differences between cohorts or centres were handled", "heterogeneity pooled"),
    Item("12e", "The measures of performance", "metrics", "why these measures"),
    Item("12f", "How models were updated", "recalibration repairs"),
    Item("12g", "How predictions were calculated", "scoring"),
    Item(
        "13",
        "Anything done about a rare outcome",
        "",
        "any sampling by outcome before the files were made, as in a case-cohort study",
    ),
    Item("14", "How fairness was examined", "contrasts case_mix repairs", "why these groups and measures"),
    Item(
        "15",
        "What the models output, and the thresholds",
        "classification risk_distribution",
        "how any thresholds were chosen, and why",
    ),
    Item("16", "How training and evaluation data differ", "characteristics", "differences in setting and measurement"),
    Item("17", "Ethical approval and consent"),
    Item("18a", "Funding"),
    Item("18b", "Conflicts of interest"),
    Item("18c", "Where the protocol is"),
    Item("18d", "Registration"),
    Item("18e", "Whether the data can be shared"),
    Item("18f", "Whether the code can be shared", "", "where the study file can be found"),
    Item("19", "How patients and the public were involved"),
    Item("20a", "The flow of participants, and their outcomes", "flow subgroups incidence"),
    Item(
        "20b",
        "The participants' characteristics",
        "characteristics missingness",
        "the key dates, the treatments received, and any characteristic that was not mapped",
    ),
    Item("20c", "Predictors and outcomes in the evaluation data, beside the development data", "characteristics"),
    Item("21", "The people and events in each analysis", "subgroups scoring"),
    Item("22", "The full models, so that others can use them", "coefficients recalibration"),
    Item(
        "23a", "Performance with intervals, also in subgroups", "metrics contrasts calibration_curve threshold_curves"
    ),
    Item("23b", "How performance differs between cohorts or centres", "heterogeneity pooled metrics"),
    Item("24", "The results of updating", "recalibration repairs"),
    Item("25", "What the results mean, also for fairness"),
    Item("26", "Limitations"),
    Item("27a", "What to do when an input is missing or implausible", "scoring", "what users should do in practice"),
    Item("27b", "What users must do, and the skill that it takes"),
    Item("27c", "Next steps for research"),
]
