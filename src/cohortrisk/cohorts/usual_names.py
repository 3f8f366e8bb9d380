"""What exports usually call things. `score` reads these levels; for a mapping, they only propose or warn."""

import re
from collections.abc import Iterable
from functools import cache

from cohortrisk.config.vocabulary import vocabulary

# Patterns for a whole name in lower case, without separators. A `maybe_` role is for names that often mean
# something else: `time` is also the day of an exam.
_DRUG = "(treatment|treated|treat|tx|rx|meds?|medications?|drugs?|therapy)"
_PRIOR = "(prior|previous|prev|history(of)?|hx(of)?)"
_NOT_A_PERSON = "site|hospital|cent(er|re)|clinic|practice|provider|.*(lipid|acid|oid|valid|covid|aid|morbid|carotid)$"
_WITHIN = r"((within|in|at)?\d+(h|hours?|d|days?|m|months?|y|yrs?|years?)?)"
_OTHER_OUTCOME = (
    f"{_WITHIN}?((in)?hosp(ital)?)?(dea(d|th)|died|mortality|recur(red|rence)?|relapse|progression|sepsis)"
    f"((in)?hosp(ital)?|status|flag)?{_WITHIN}?|readmi(t|tted|ssion)(?!.*(risk|score|prob|pred)).*"
)
_USUAL_NAMES = {
    "id": "(patient|pat|pt|person|subject|participant|study|record|member)?(id|identifier)|mrn|seqn|patient(no|number)"
    "|(rand|u?subj|p|e)id",
    "maybe_id": f"(?!{_NOT_A_PERSON}).+(id|identifier)|id(no|num|number|code)"
    "|(patient|pat|subject|subj|person|participant)(no|nr|num|number|code|key)?|(case|record)(no|nr|num|number)",
    "time": "((followup|fu|survival|surv|os)(time)?|timetoevent|tte)(in)?(days|weeks|months|years|yrs)?"
    "|(days|months|years)((of)?(followup|fu)|followed|toevent)",
    "maybe_time": "time.*|.*time(in)?(hours|days|weeks|months|years|yrs)?"
    "|duration(in)?(hours|days|weeks|months|years|yrs)?"
    "|(days|weeks|months|years)(to.+)?|.+(days|months)",
    "start": "(start|index|baseline|entry|enrol+ment|exam|visit)(date|dt)?|dateof(entry|exam|visit|enrol+ment)",
    "end": "(end|exit|censor(ing)?|last(contact|seen|visit|followup|fu)|(endof)?followup(end)?)(date|dt)?",
    "maybe_end": "(?!.*birth)(.+(date|dt)|date.+)|dod",
    "status": f"(event|outcome|vital)?status|(event|outcome)(type|code)?{_WITHIN}?|(ascvd|cvd|mace)(event)?{_WITHIN}?"
    f"|{_OTHER_OUTCOME}",
    "risk": ".*(risk|score|prob|probability|prediction)(pct|percent)?",
    "maybe_risk": "(?!.*(factor|group|cat|class|level)).*(risk|score|probab|predict).*|(pred|prob|phat).*|.*pred",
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

# Patterns for a whole value, likewise. The races are those of the US Office of Management and Budget.
_NOT_HISPANIC = "(no[nt]hispanic((or)?latin[oax])?|nh)?"
_RACES = {
    "black": "black|(black(or)?)?africanamerican|africanamerican(or)?black",
    "white": "white|(white(or)?)?caucasian|caucasian(or)?white",
    "asian": "asian(american)?",
    "other": "(some)?other(race)?|americanindian((or|and)?alaskan?native)?|alaskan?native|nativeamerican"
    "|nativehawaiian|(nativehawaiian(or|and)?)?(other)?pacificislander|middleeastern(or)?northafrican"
    "|twoormoreraces|morethanonerace|multiracial",
}
_USUAL_LEVELS = {
    "sex": {"female": "f|woman", "male": "m|man"},
    "race": {level: f"{_NOT_HISPANIC}({names})(alone)?{_NOT_HISPANIC}" for level, names in _RACES.items()}
    | {"hispanic": "hispanic|(hispanic(or)?)?latin(o|a|oa|x)|mexicanamerican|otherhispanic"},
    "smoker": {"yes": "current(smoker)?", "no": "(former|past|ex|never)(smoker)?|nonsmoker|neversmoked"},
}


def usual_levels(variable: str, texts: Iterable[str]) -> dict[str, str]:
    """The level that each of a column's texts plainly stands for, if any."""
    spelled = {text: re.sub(r"[\W_]", "", text.lower()) for text in texts}
    if variable == "sex" and {"h", "hombre", "homem"} & {*spelled.values()}:  # Then M is mujer or mulher.
        return {}
    patterns = _USUAL_LEVELS.get(variable, {})
    return {text: level for text in spelled for level in patterns if re.fullmatch(patterns[level], spelled[text])}


def is_not_cardiovascular(title: str) -> bool:
    """Whether a column's name is that of an outcome which no shipped equation predicts."""
    return bool(re.fullmatch(_OTHER_OUTCOME, _spelled(title)))


def has_its_window(title: str) -> bool:
    """Whether an outcome's name says over what time it was sought, as in `died_30d` or `in_hospital_death`."""
    return bool(re.search(r"\d|hosp", _spelled(title)))


def _spelled(title: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", title.lower())[:100]


@cache
def _role_patterns() -> dict[str, re.Pattern[str]]:
    patterns = {name: name.replace("_", "") for name in vocabulary()}
    patterns |= {role: f"{patterns.get(role, usual)}|{usual}" for role, usual in _USUAL_NAMES.items()}
    return {role: re.compile(f"({pattern}){_UNIT}") for role, pattern in patterns.items()}


def roles_of(title: str) -> list[str]:
    """The vocabulary's variables that a column's name suggests or, failing those, its other roles."""
    spelled = _spelled(title)
    roles = [role for role, pattern in _role_patterns().items() if pattern.fullmatch(spelled)]
    sure = [role for role in roles if not role.startswith("maybe_")]
    return [role for role in sure if role in vocabulary()] or sure or roles
