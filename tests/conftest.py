import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from PIL import Image

import mien
from helpers import ASTRONAUT, SHARED, paint_mask

# The hub's HTTP client overflows on a timeout of over 24 days, which some environments set.
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > 10**6:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(10**6)

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where CI has the research data, a skip would hide a test that no longer runs."""
    report = yield
    in_ci = os.environ.get("CI") == "true" and SHARED.is_dir()
    if in_ci and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr[2]}"
    return report


def shared(part):
    if not (SHARED / part).is_dir():
        pytest.skip(f"needs the research data in ../shared/data/{part}")
    return SHARED / part


@pytest.fixture(scope="session")
def sample():
    return shared("sample")


@pytest.fixture(scope="session")
def real_files():
    return shared("files")


@pytest.fixture(scope="session")
def astronaut():
    return Image.open(ASTRONAUT).convert("RGB")


@pytest.fixture(scope="session")
def face(astronaut):
    (only,) = mien.analyze(astronaut).faces
    return only


@pytest.fixture(scope="session")
def masks(sample, tmp_path_factory):
    """`photos/` and `others/`, each with the classes `mask` and `no_mask`."""
    root = tmp_path_factory.mktemp("masks")
    paths = sorted((sample / "celeba" / "img_align_celeba").iterdir())[:120]
    for index, result in enumerate(mien.Analyzer(cropped=True).analyze_many(paths)):
        image, name = Image.open(result.source), "mask" if index % 2 else "no_mask"
        folder = root / ("photos" if index < 80 else "others") / name
        folder.mkdir(parents=True, exist_ok=True)
        painted = paint_mask(image, result.faces[0], index) if index % 2 else image
        painted.save(folder / Path(result.source).name, quality=92)
    return root


@pytest.fixture
def run(tmp_path):
    """Run the real command in the test's folder. `.lines` is its output as parsed JSON lines."""

    def run(*arguments, status=0, stdin=None, **environment):
        done = subprocess.run(
            [sys.executable, "-m", "mien", *map(str, arguments)],
            cwd=tmp_path,
            input=stdin,
            capture_output=True,
            text=True,
            env=os.environ | environment,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        done.lines = [json.loads(line) for line in done.stdout.splitlines()]
        return done

    return run
