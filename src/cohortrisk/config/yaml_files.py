"""Read a YAML settings file, refusing what would be misread or would exhaust the machine."""

import re
from pathlib import Path
from typing import Any

import yaml

from cohortrisk.errors import InputError

MAX_BYTES = 2_000_000
MAX_NESTING = 30
MAX_VALUES = 300_000

# YAML 1.1 would read the code `010` as 8, `no` as false and `1e-4` as text. These are YAML 1.2's
# rules, except that a number with a leading zero stays text.
_SCALARS = [
    ("null", r"~|null|Null|NULL|", ["~", "n", "N", ""]),
    ("bool", r"true|True|TRUE|false|False|FALSE", "tTfF"),
    ("int", r"[-+]?(0|[1-9][0-9]{0,30})", "-+0123456789"),
    ("float", r"[-+]?(\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?", "-+.0123456789"),
    ("merge", r"<<", "<"),
]


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"'{key.value}' is given twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _tag, _pattern, _first_characters in _SCALARS:
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), list(_first_characters))


def read_yaml(path: Path) -> dict[str, Any]:
    """The keys and values of a settings file."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes for a settings file.")
        text = path.read_bytes()
        _check_size(text, path)
        content = yaml.load(text, _Loader)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: this is not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not plain text in UTF-8. Save it with that encoding.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold settings written as `key: value`.")
    return content


def _check_size(text: bytes, path: Path) -> None:
    """Count values as they will stand once aliases are expanded, before anything is built."""
    values = 0
    open_collections: list[tuple[str | None, int]] = []
    size_of_anchor: dict[str | None, int] = {}
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            size_of_anchor[event.anchor] = MAX_VALUES  # An alias inside its own anchor never ends.
            open_collections.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_at_start = open_collections.pop()
            size_of_anchor[anchor] = values - values_at_start
        values += size_of_anchor.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(open_collections) > MAX_NESTING:
            raise InputError(f"{path} is nested deeper than the limit of {MAX_NESTING} levels.")
        if values > MAX_VALUES:
            raise InputError(f"{path} holds more than the limit of {MAX_VALUES:,} values.")
