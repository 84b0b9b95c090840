import asyncio

import mien
from mien.server import cameras


def test_a_camera_keeps_its_tracker_until_it_is_idle_or_crowded_out(monkeypatch):
    monkeypatch.setattr(cameras, "MAX_CAMERAS", 2)
    monkeypatch.setattr(cameras, "IDLE_SECONDS", 0.001)

    async def use(held):
        first, second = held.tracker("first"), held.tracker("second")
        assert held.tracker("first") is first is not second
        held.tracker("third")
        assert held.tracker("first") is first
        assert held.tracker("second") is not second
        await asyncio.sleep(0.01)
        assert held.tracker("first") is not first

    asyncio.run(use(cameras.Cameras(mien.Analyzer(answers=["box"]))))
