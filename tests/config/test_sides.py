import pytest

from pytest_ifevalcode.config.ini import ini_source
from pytest_ifevalcode.config.settings import Settings
from pytest_ifevalcode.config.sides import Invocation, sides_of
from pytest_ifevalcode.core.copies import CommitCopy


@pytest.mark.parametrize(
    ("ceiling", "price"), [("cost_per_pass=1", (9, 9)), ("latency_p95=60", (1, 1))]
)
def test_only_a_ceiling_on_cost_holds_the_change_to_the_old_price(tmp_path, ceiling, price):
    copy = CommitCopy(tmp_path / "repository", "0" * 40, tmp_path / "scratch")
    ini = copy.repository / "pytest.ini"
    for path, rates in ((copy.path_in_copy(ini), "9,9"), (ini, "1,1")):
        path.parent.mkdir(parents=True)
        keys = ["model = openai/m", f"fail_over = {ceiling}", f"price = {rates}"]
        path.write_text("\nifevalcode_".join(["[pytest]", *keys]))
    settings = Settings.of(**ini_source(ini, ini.read_bytes()).read())
    sides = sides_of(settings, Invocation({}, ini.parent, ini, ini.parent), copy)
    assert sides.base.model.price == (9, 9)
    assert sides.change.model.price == price
