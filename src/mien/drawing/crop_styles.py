"""The choices of how a face is cropped. It imports little, as the command's help needs them."""

from dataclasses import dataclass

from mien.errors import UsageError, alternatives

USUAL_SIZES = {"mien": 256, "arcface": 112, "ffhq": 1024}
FILE_FORMATS = ("jpg", "png")
_SIZES = range(16, 4097)


@dataclass(frozen=True, slots=True)
class Cropping:
    """`size` is the side in pixels, or None for the one that is usual in that style."""

    style: str = "mien"
    size: int | None = None
    format: str = "jpg"

    def __post_init__(self) -> None:
        if self.style not in USUAL_SIZES:
            raise UsageError(f"a crop's style is {alternatives(USUAL_SIZES)}, not {self.style!r}")
        if self.size is not None and self.size not in _SIZES:
            raise UsageError(
                f"a crop has {_SIZES[0]} to {_SIZES[-1]} pixels a side, not {self.size}"
            )

    @property
    def side(self) -> int:
        return self.size or USUAL_SIZES[self.style]

    def check_landmarks(self, has_landmarks: bool) -> None:
        if self.style != "mien" and not has_landmarks:
            raise UsageError(f"a crop in the style {self.style} needs landmarks among the answers")
