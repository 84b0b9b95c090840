import pytest

from filming import scene


@pytest.fixture(scope="session")
def walk(astronaut):
    return [scene(astronaut, (20 + 3 * step, 40)) for step in range(40)]
