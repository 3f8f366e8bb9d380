"""Small pieces of wording that models, tables and the report share."""

from collections.abc import Iterable

SIMULATED_WARNING = "SIMULATED stand-in data: these numbers show how the workflow behaves, and are not findings."
SIMULATED_NOTE = "Simulated data, not a finding"
NOTE_SEPARATOR = "; "
ABOUT = "\N{ALMOST EQUAL TO}"
"""Before a count that is rounded for privacy."""
ROUNDED_COUNTS = f"A count with {ABOUT} is rounded to 5 for privacy, so counts may not add up."


def capitalized(text: str) -> str:
    """With a capital, unless it starts like "eGFR"."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def in_sentence(text: str) -> str:
    """Without its capital, unless it starts like "AUC" or with a name."""
    is_name = not text[1:2].islower() or text.partition(" ")[0].endswith("'s") or text.startswith("Brier")
    return text if is_name else text[:1].lower() + text[1:]


def threshold_label(threshold: float) -> str:
    """Above 1 it can only be a cut-off on a score's own scale."""
    return f"{threshold * 100:.6g}%" if 0 < threshold < 1 else f"{threshold:g}"


def listed(names: Iterable[str], most: int | None = 6) -> str:
    """A, B and C, with semicolons where the names hold commas."""
    items = list(names)
    if most and len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} others"]
    if len(items) < 2:
        return "".join(items)
    comma = "; " if any(", " in item for item in items) else ", "
    return comma.join(items[:-1]) + ("; and " if comma == "; " else " and ") + items[-1]


def count_text(count: float, *, is_rounded: bool) -> str:
    return f"{ABOUT * is_rounded}{count:,.0f}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' if count != 1 else ''}"


def quoted(name: str) -> str:
    """Sets a name off within a sentence. The page shows it in bold instead."""
    return f"“{name}”"


def model_in_sentence(label: str) -> str:
    """In quotation marks if it has a comma, and with "the" if it ends in a common noun."""
    if "," in label:
        return quoted(label)
    is_noun = label.lower().endswith((" model", " score", " equation", " equations", " forest", " risk", " regression"))
    return (
        f"the {label}" if is_noun and not label.lower().startswith(("the ", "our ")) and "'s " not in label else label
    )


def sentence(text: str) -> str:
    return capitalized(text) + ("." if not text.endswith((".", "?", "!")) else "")
