import pytest

from cohortrisk.config.yaml_files import read_yaml
from cohortrisk.errors import InputError

ALIAS_BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 9)}]\n" for level in range(1, 12)
)


def read(tmp_path, content):
    (tmp_path / "study.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_yaml(tmp_path / "study.yaml")


def test_codes_keep_the_meaning_that_they_were_typed_with(tmp_path):
    content = "\ufeffcodes: [010, no, Y, 1:30, 2020-01-02]\r\nnumbers: [1e-4, -9, 0.5]\r\nflag: true\r\n"
    assert read(tmp_path, content) == {
        "codes": ["010", "no", "Y", "1:30", "2020-01-02"],
        "numbers": [0.0001, -9, 0.5],
        "flag": True,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("seed: 1\nseed: 2", "line 2: .* 'seed' is given twice"),
        ("models:\n\tpce: 1", "line 2: this is not valid YAML"),
        ("title: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("title: Zürich".encode("latin-1"), "UTF-8"),
        ("", "key: value"),
        ("a: " + "[" * 100_000, "nested deeper than the limit of 30"),
        (ALIAS_BOMB, "limit of 300,000 values"),
        ("a: &a [*a]", "limit of 300,000 values"),
        (f"a: &a {'x' * 900_000}\nb: [{'*a, ' * 20_000}]", "limit of 5,000,000 characters"),
        (f"a: &a {{note: [{'x' * 900_000}]}}\nb: [{'{<<: *a}, ' * 6}]", "limit of 5,000,000 characters"),
        (f"a: &a {'x' * 900_000}\nb: [{'{*a : 1}, ' * 6}]", "limit of 5,000,000 characters"),
        ("a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(700)), "nested deeper"),
        ("#" * 2_000_001, "limit of 2,000,000 bytes"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_file_that_would_be_misread_or_exhaust_the_machine_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_json_may_hold_characters_that_yaml_takes_only_as_escapes(tmp_path):
    label = "a\ufffe\uffff\x7f\x85\x9f 北京"
    (tmp_path / "model.json").write_text(f'{{"label": "{label}"}}', encoding="utf-8")
    assert read_yaml(tmp_path / "model.json") == {"label": label}
