import pytest
import yaml
from workflow_helpers import write_study

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.config.settings import validate
from cohortrisk.config.shipped import shipped_files
from cohortrisk.config.yaml_files import read_yaml
from cohortrisk.errors import InputError
from cohortrisk.models.equations.format import Equation
from cohortrisk.study.load import load_study


def quoted(content):
    if isinstance(content, dict):
        return {key: quoted(value) for key, value in content.items()}
    if isinstance(content, list):
        return list(map(quoted, content))
    return str(content) if type(content) in (int, float) else content


@pytest.mark.parametrize("name", shipped_files("studies"))
def test_a_study_means_the_same_with_every_number_quoted(name, tmp_path):
    path = shipped_files("studies")[name]
    (tmp_path / path.name).write_text(yaml.safe_dump(quoted(read_yaml(path)), sort_keys=False))
    assert load_study(tmp_path / path.name).study.model_dump() == load_study(path).study.model_dump()


@pytest.mark.parametrize(("folder", "schema"), [("equations", Equation), ("cohorts", Mapping)])
def test_so_does_an_equation_or_a_mapping(folder, schema):
    for path in shipped_files(folder).values():
        content = read_yaml(path)
        assert validate(schema, quoted(content), path).model_dump() == validate(schema, content, path).model_dump()


@pytest.mark.parametrize(("horizon", "years"), [("5", 5), (" 2.5 ", 2.5), (".5", 0.5), ("6 months", 0.5)])
def test_a_quoted_horizon_is_in_years(tmp_path, horizon, years):
    models = {"vendor": {"kind": "column", "column": "vendor_risk"}}
    assert load_study(tmp_path / write_study(tmp_path, horizon=horizon, models=models)).study.horizon == [years]


@pytest.mark.parametrize("horizon", ["five", "-5", "nan", "5,5"])
def test_other_text_is_no_horizon(tmp_path, horizon):
    with pytest.raises(InputError, match="horizon: "):
        load_study(tmp_path / write_study(tmp_path, horizon=horizon))
