"""Read a YAML settings file, refusing what would be misread or would exhaust the machine."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from cohortrisk.errors import InputError

MAX_BYTES = 2_000_000
MAX_NESTING = 30
MAX_VALUES = 300_000
MAX_CHARACTERS = 5_000_000

# YAML 1.1 would read the code `010` as 8, `no` as false and `1e-4` as text. These are YAML 1.2's
# rules, except that a number with a leading zero stays text.
_SCALARS = [
    ("null", r"~|null|Null|NULL|", ["~", "n", "N", ""]),
    ("bool", r"true|True|TRUE|false|False|FALSE", "tTfF"),
    ("int", r"[-+]?(0|[1-9][0-9]{0,30})", "-+0123456789"),
    ("float", r"[-+]?(\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?", "-+.0123456789"),
    ("merge", r"<<", "<"),
]
# JSON, as in a saved model, may hold U+007F to U+009F, U+FFFE and U+FFFF as they are. YAML takes them only as escapes.
_ONLY_ESCAPED = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xef\xbf[\xbe\xbf]")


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
        if path.suffix.lower() == ".json":
            text = _ONLY_ESCAPED.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), text)
        _check_size(text, path)
        content = yaml.load(text, _Loader)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: this is not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise InputError(
            f"{path} is not plain text in UTF-8. Save it with that encoding, and without control characters."
        ) from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold settings written as `key: value`.")
    return content


class _Size(NamedTuple):
    values: int = 1
    characters: int = 0
    levels: int = 0

    def holding(self, item: "_Size") -> "_Size":
        return _Size(self.values + item.values, self.characters + item.characters, max(self.levels, item.levels + 1))


def _check_size(text: bytes, path: Path) -> None:
    """Measure the content as it will stand once aliases are expanded, before anything is built."""
    open_collections: list[tuple[str | None, _Size]] = [(None, _Size())]
    size_of_anchor: dict[str | None, _Size] = {}
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            size_of_anchor[event.anchor] = _Size(MAX_VALUES)  # An alias inside its own anchor never ends.
            open_collections.append((event.anchor, _Size(levels=1)))
            _check_limits(_Size(levels=len(open_collections) - 1), path)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, size = open_collections.pop()
        elif isinstance(event, yaml.ScalarEvent):
            anchor, size = event.anchor, _Size(characters=len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            anchor, size = event.anchor, size_of_anchor.get(event.anchor, _Size())
        else:
            continue
        size_of_anchor[anchor] = size
        _check_limits(size, path)
        parent, so_far = open_collections.pop()
        open_collections.append((parent, so_far.holding(size)))


def _check_limits(size: _Size, path: Path) -> None:
    if size.levels > MAX_NESTING:
        raise InputError(f"{path} is nested deeper than the limit of {MAX_NESTING} levels.")
    if size.values > MAX_VALUES:
        raise InputError(f"{path} holds more than the limit of {MAX_VALUES:,} values.")
    if size.characters > MAX_CHARACTERS:
        raise InputError(
            f"{path} holds more than the limit of {MAX_CHARACTERS:,} characters once its aliases (*name) are "
            "written out. Repeat less."
        )
