"""One spelling for a level that files write in several ways."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from cohortrisk.files.spelling import key


def shared_spellings(sources: Sequence[Collection[str]]) -> dict[str, str]:
    """For each level that is written in several ways, such as 1.0 and 1, the shortest of them.

    Codes that one source tells apart stay apart, as the diagnoses 410 and 410.0 do beside 410.1.
    """
    by_key, distinct = defaultdict[str, list[str]](list), set[str]()
    for levels in sources:
        are_whole = all(re.fullmatch(r"(0|-?[1-9]\d*)([.,]0{1,2})?", level) for level in levels)
        if len(sources) == 1 and not are_whole:
            return {}
        seen = set[str]()
        for level in levels:
            if (common := key(level)) in seen and not are_whole:
                distinct.add(common)
            seen.add(common)
            by_key[common].append(level)
    usual = {level: min(ways, key=len) for common, ways in by_key.items() if common not in distinct for level in ways}
    if any(level == f"{shortest}.0" for level, shortest in usual.items()):  # Then 3.0 goes with 1 and 2.
        usual = {level: re.sub(r"^(-?\d+)\.0$", r"\1", shortest) for level, shortest in usual.items()}
    return {level: shortest for level, shortest in usual.items() if level != shortest}
