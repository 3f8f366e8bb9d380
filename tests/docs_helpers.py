"""The manual's blocks of commands and settings. test_docs.py fails if no test asks for one of them."""

import re
import shlex
from textwrap import dedent

from workflow_helpers import REPOSITORY

PAGES = [
    str(path.relative_to(REPOSITORY))
    for pattern in ("*.md", "docs/*.md", "*/README.md")
    for path in sorted(REPOSITORY.glob(pattern))
]
_BLOCK = re.compile(r"```(?P<language>\w*)\n(?P<fenced>(?s:.*?))```|(?<=\n\n)(?P<indented>(?:    .*\n)+)")


def examples(page):
    """Every fenced or indented block of a page, but for diagrams."""
    found = _BLOCK.finditer((REPOSITORY / page).read_text())
    return [dedent(block["fenced"] or block["indented"]) for block in found if block["language"] != "mermaid"]


def example(page, start):
    """The page's one block that starts so."""
    (text,) = (text for text in examples(page) if text.startswith(start))
    return text


def commands_in(block):
    """Each command as its words."""
    return [shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines()]
