"""What exports usually call things. These only propose; a mapping never relies on them."""

import re

from cohortrisk.config.vocabulary import vocabulary

# Patterns for a whole name in lower case, without separators.
_DRUG = "(treatment|treated|treat|tx|rx|meds?|medications?|drugs?|therapy)"
_PRIOR = "(prior|previous|prev|history(of)?|hx(of)?)"
_USUAL_NAMES = {
    "id": "(patient|pat|pt|person|subject|participant|study|record|member)?(id|identifier)|mrn|seqn|patient(no|number)",
    "time": "((followup|fu|survival|surv|os)(time)?|time(toevent)?|tte|duration)(in)?(days|weeks|months|years|yrs)?"
    "|(days|months|years)((of)?(followup|fu)|followed|to.+)",
    "start": "(start|index|baseline|entry|enrol+ment|exam|visit)(date|dt)?|dateof(entry|exam|visit|enrol+ment)",
    "end": "(end|exit|censor(ing)?|last(contact|seen|visit|followup|fu)|(endof)?followup(end)?)(date|dt)?",
    "status": "(event|outcome|vital)?status|(event|outcome)(type|code)?|(ascvd|cvd|mace)(event)?|dea(d|th)|died"
    "|readmi(t|tted|ssion).*",
    "risk": ".*(risk|score|prob|probability|prediction)(pct|percent)?",
    "age": "age(at)?(baseline|index|entry|exam)?(in)?(years|yrs)?",
    "sex": "gender|sexatbirth",
    "race": "race(eth(nicity)?)?|ethnicity|ethnicgroup",
    "education": "educ(ation)?(level)?",
    "general_health": "selfratedhealth|genhealth",
    "sbp": "sys(tolic)?(bp|bloodpressure)|systolic|bpsys(tolic)?",
    "bp_treatment": f"(on)?(bp|htn|hypertension){_DRUG}|(on)?antihypertensives?",
    "total_cholesterol": "tc|(t|tot|total)?chol(esterol)?(total)?",
    "hdl": "hdl(c|chol(esterol)?)",
    "statin": "(on)?statins?(use)?",
    "lipid_treatment": f"lipid(lowering)?{_DRUG}",
    "smoker": "(current|cur)?smok(e|er|es|ing)(status)?|tobacco(use)?",
    "diabetes": "t?2?dm|diab|diabetic|diabetesmellitus",
    "bmi": "bodymassindex",
    "creatinine": "(serum)?creat(inine)?|scr",
    "egfr": "gfr",
    "uacr": "acr",
    "hba1c": "(hgb)?a1c",
    "atrial_fibrillation": "af(ib)?",
    "prior_mi": f"{_PRIOR}mi",
    "prior_cvd": f"{_PRIOR}(as)?cvd",
    "prior_stroke": f"{_PRIOR}stroke",
    "family_history": "fam(ily)?hx",
    "cac": "(cac|calcium|agatston)(score)?",
}
_UNIT = "(mgdl|mmoll?|umoll?|mmhg|kgm2)?"

USUAL_LEVELS = {
    "sex": {"f": "female", "woman": "female", "m": "male", "man": "male"},
    "race": {"african_american": "black", "black_or_african_american": "black", "caucasian": "white"}
    | {"hispanic_or_latino": "hispanic", "latino": "hispanic"},
    "smoker": {"current": "yes", "former": "no", "past": "no", "never": "no"},
}


def roles_of(title: str) -> list[str]:
    """The vocabulary's variables that a column's name suggests or, failing those, its other roles."""
    spelled = re.sub(r"\(.*\)|\[.*\]|[\W_]", "", title.lower())[:100]
    patterns = {name: name.replace("_", "") for name in vocabulary()}
    patterns |= {role: f"{patterns.get(role, usual)}|{usual}" for role, usual in _USUAL_NAMES.items()}
    roles = [role for role, pattern in patterns.items() if re.fullmatch(f"({pattern}){_UNIT}", spelled)]
    return [role for role in roles if role in vocabulary()] or roles
