import pytest

from filming import scene
from helpers import SHARED


@pytest.fixture(scope="session")
def walk(astronaut):
    return [scene(astronaut, (20 + 3 * step, 40)) for step in range(40)]


@pytest.fixture(scope="session")
def reported():
    if not (SHARED / "reported").is_dir():
        pytest.skip("needs the files in ../shared/data/reported")
    return SHARED / "reported"
