"""Small copies of instances' pictures, to go inside the page."""

from base64 import b64encode
from io import BytesIO
from typing import Any

from mifuzzy.errors import MifuzzyError, counted, first_few, warn

_SIDE = 96


class Thumbnails:
    """Makes each picture once, as a data address. Neither its path nor its metadata is kept."""

    def __init__(self, paths: Any, n_instances: int) -> None:
        self._paths = None if paths is None else list(paths)
        if self._paths is not None and len(self._paths) != n_instances:
            raise MifuzzyError(
                f"There are {len(self._paths):,} pictures for {n_instances:,} instances."
            )
        self.addresses: list[str] = []
        self._numbers: dict[str, int | None] = {}

    def __bool__(self) -> bool:
        return self._paths is not None

    def number(self, row: int) -> int | None:
        """Return the position in `addresses` of an instance's picture, if it has one."""
        path = None if self._paths is None else self._paths[row]
        if not path or path != path:
            return None
        if str(path) not in self._numbers:
            self._numbers[str(path)] = self._add(str(path))
        return self._numbers[str(path)]

    def address(self, row: int) -> str | None:
        number = self.number(row)
        return None if number is None else self.addresses[number]

    def warn_of_unread(self) -> None:
        if unread := [path for path, number in self._numbers.items() if number is None]:
            warn(f"{counted(len(unread), 'picture')} could not be read: {first_few(unread, 3)}.")

    def _add(self, path: str) -> int | None:
        from PIL import Image, ImageOps  # Matplotlib brings it.

        try:
            with Image.open(path) as image:
                image.thumbnail((_SIDE, _SIDE))
                small = ImageOps.exif_transpose(image)
        except OSError, ValueError, Image.DecompressionBombError:
            return None
        if small.mode.startswith(("I", "F")):  # Converting would clip deep greys at 255.
            small = small.convert("F")
            scale = 255 / (small.getextrema()[1] or 1)  # type: ignore[operator]
            small = small.point(lambda value: value * scale)
        Image.frombytes("RGB", small.size, small.convert("RGB").tobytes()).save(
            packed := BytesIO(), "JPEG", quality=75
        )
        self.addresses.append("data:image/jpeg;base64," + b64encode(packed.getvalue()).decode())
        return len(self.addresses) - 1
