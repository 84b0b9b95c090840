"""Refusing an estimator's settings by name, before any work is done."""

from collections.abc import Iterable
from math import inf

from mien.errors import UsageError, alternatives


class CheckedSettings:
    def _require_positive(self, *names: str) -> None:
        for name in names:
            if not 0 < getattr(self, name) < inf:
                raise UsageError(f"{name} must be above 0, not {getattr(self, name)}")

    def _require_within(self, **ranges: tuple[float, float]) -> None:
        for name, (least, most) in ranges.items():
            if not least <= getattr(self, name) <= most or getattr(self, name) == inf:
                span = f"{least:,} or more" if most == inf else f"from {least:,} to {most:,}"
                raise UsageError(f"{name} must be {span}, not {getattr(self, name)}")

    def _require_choice(self, name: str, choices: Iterable[object]) -> None:
        if getattr(self, name) not in (choices := list(choices)):
            raise UsageError(f"{name} must be {alternatives(choices)}, not {getattr(self, name)!r}")
