"""One picture, decoded at no more than the size that is needed."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from PIL import Image

from mien.errors import PictureError
from mien.media import colour, formats, pixels
from mien.media.limits import MAX_PIXELS, check_max_pixels, check_size
from mien.media.sources import Source, open_source, source_name

if TYPE_CHECKING:
    from mien.media.heic_tiles import Tiles

_MOST_REDUCTION = 8


class _PixelBudget:
    """Keeps threads from holding many huge pictures at once."""

    def __init__(self, total: int) -> None:
        self._free = total
        self._changed = threading.Condition()

    def exchange(self, held: int, wanted: int) -> None:
        # Giving back first means that two threads can never wait for each other.
        with self._changed:
            self._free += held
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._free >= wanted)
            self._free -= wanted


_budget = _PixelBudget(MAX_PIXELS)


class Part(NamedTuple):
    """Pixels that are reduced by `factor`, and start at the complex `corner` of their picture."""

    image: Image.Image
    factor: int
    corner: complex


class Picture:
    """Use it as a context manager. `size` is that of the whole upright picture.

    `format` is Pillow's name for its kind of file, and `orientation` EXIF's for how it is stored.
    """

    def __init__(self, source: Source, max_pixels: int = MAX_PIXELS) -> None:
        check_max_pixels(max_pixels)
        self.name = source_name(source)
        self._source = source
        self._max_pixels = max_pixels
        self._stack = ExitStack()
        self._held = 0
        self._reduction = 0
        self._image: Image.Image | None = None
        self._unread: Image.Image | None = None
        self._tiles: Tiles | None = None
        self._converted: tuple[Image.Image, int] | None = None

    def __enter__(self) -> Self:
        try:
            with _naming_the_cause():
                self._open()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self._image = self._unread = self._tiles = self._converted = None
        self._hold(0)
        self._stack.close()

    def view(self, reduction: float = 1.0) -> tuple[Image.Image, int]:
        """Upright sRGB pixels, reduced by no more than `reduction`, and the factor that it was."""
        image, factor = self.stored_view(reduction)
        if self._to_srgb is None:
            return image, factor
        # Converting colours costs more than reducing, so it comes last.
        blocks = max(int(min(reduction, _MOST_REDUCTION) / factor), 1)
        if self._converted is None or self._converted[1] > blocks * factor:
            self._converted = None
            reduced = image.reduce(blocks) if blocks > 1 else image
            self._converted = colour.in_srgb(reduced), blocks * factor
        return self._converted

    def stored_view(self, reduction: float = 1.0) -> tuple[Image.Image, int]:
        """As `view`, but in the picture's own colours, for a caller that needs few of the pixels.

        It must pass what it makes of them through `colour.in_srgb`, as `crop.cut` does.
        """
        wanted = next((factor for factor in (8, 4, 2) if factor <= reduction), 1)
        if self._image is None or self._reduction > wanted:
            self._image = None
            with _naming_the_cause():
                if self._tiles:
                    image, self._reduction = self._tiles.stitched(wanted)
                    self._image = self._with_conversion(image)
                else:
                    self._image = self._decode_jpeg(wanted)
        return self._image, self._reduction

    def stored_part(self, box: Sequence[float], reduction: float = 1.0) -> Part:
        """As `stored_view`, for a caller that reads nothing outside `box`."""
        return Part(*self.stored_view(reduction), 0j)

    def _open(self) -> None:
        source = self._source
        if isinstance(source, np.ndarray):
            image = pixels.from_array(source)
        elif isinstance(source, Image.Image):
            image = source
        else:
            self._file = self._stack.enter_context(open_source(source))
            image = formats.open_image(self._file)
        check_size(*image.size, self._max_pixels)
        if not image.width * image.height:
            raise PictureError("the picture has no pixels")
        self._to_srgb = colour.conversion_for(image)
        self.format = image.format
        # A caller's own image must stay as it is, so it is never read at a reduced size.
        if image.format == "JPEG" and image is not source:
            self._unread = image
            self.orientation = pixels.orientation(image)
            self.size = pixels.upright_size(image.size, self.orientation)
        elif image.format == "HEIF" and image is not source and self._decode_tiles(image):
            self.orientation, self.size = pixels.applied_orientation(image) or 1, image.size
        else:
            applied = pixels.applied_orientation(image)
            self._image, self._reduction = self._decode(image), 1
            self.orientation = applied or pixels.orientation(image)
            self.size = self._image.size

    def _decode_tiles(self, image: Image.Image) -> bool:
        from mien.media.heic import decoded_tiles

        self._hold(image.width * image.height)
        self._tiles = decoded_tiles(image, self._file)
        return self._tiles is not None

    def _decode_jpeg(self, reduction: int) -> Image.Image:
        try:
            return self._decode_reduced(reduction)
        except OSError:
            from mien.media.jpeg import with_end_marker

            if (mended := with_end_marker(self._file)) is None:
                raise
        self._file = mended
        return self._decode_reduced(reduction)

    def _decode_reduced(self, reduction: int) -> Image.Image:
        image, self._unread = self._unread or formats.open_image(self._file), None
        whole_width = image.width
        image.draft(None, (max(image.width // reduction, 1), max(image.height // reduction, 1)))
        self._reduction = 2 ** round(np.log2(whole_width / image.width))
        return self._decode(image)

    def _decode(self, image: Image.Image) -> Image.Image:
        self._hold(image.width * image.height)
        image.load()
        upright = pixels.upright(pixels.to_rgb(image), pixels.orientation(image))
        return self._with_conversion(upright)

    def _with_conversion(self, image: Image.Image) -> Image.Image:
        if self._to_srgb:
            image = image.copy() if image is self._source else image
            image.info[colour.PENDING] = self._to_srgb
        return image

    def _hold(self, count: int) -> None:
        held, self._held = self._held, 0
        _budget.exchange(held, count)
        self._held = count


def take_over_pillow() -> None:
    """For a process of Mien's own: put our size limit in place of Pillow's, and hush its notes."""
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
    warnings.filterwarnings("ignore", module=r"PIL\.")


@contextmanager
def _naming_the_cause() -> Iterator[None]:
    try:
        yield
    except PictureError, ImportError:
        raise
    except (Image.DecompressionBombError, MemoryError) as error:
        raise PictureError(f"too large to decode: {error}") from error
    # Decoders raise errors of nearly every type on damaged data.
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"damaged or truncated: {error}"
        raise PictureError(cause.strip()) from error
