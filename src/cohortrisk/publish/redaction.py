"""Take paths and IDs out of what users wrote, before it is repeated in the results."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ABOUT_IDS = "(a condition that names IDs)"


def redacted(value: Any, id_columns: Iterable[str]) -> Any:
    """Settings with each path cut to its base name, and without conditions such as `id <> '007'`."""
    names = "|".join(map(re.escape, id_columns))
    compares_id = re.compile(rf"(?<!\w)({names})(?!\w).*(=|<|>|\b(in|like|from|between|when)\b|,)\W*['\d]", re.I | re.S)
    is_compared = re.compile(rf"['\d]\s*(=|<>)\s*\"?({names})(?!\w)", re.I)

    def cut(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: cut(inner) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            return [cut(inner) for inner in item]
        if isinstance(item, str) and (compares_id.search(item) or is_compared.search(item)):
            return ABOUT_IDS
        return item.name if isinstance(item, Path) else item

    return cut(value)
