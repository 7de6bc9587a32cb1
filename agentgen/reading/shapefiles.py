"""The files that make up a shapefile, and what GDAL does not check about them."""

import struct
from pathlib import Path

from agentgen.errors import InputError

SUFFIXES = (".shp", ".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx")


def is_shapefile(path: Path) -> bool:
    return path.suffix.lower() == ".shp"


def parts(path: Path) -> dict[str, Path]:
    """Return the files of a shapefile, by their suffix in lower case."""
    found = (part for part in path.parent.iterdir() if part.stem == path.stem)
    return {part.suffix.lower(): part for part in found if part.suffix.lower() in SUFFIXES}


def require_whole(path: Path, label: str) -> None:
    """Refuse a shapefile that lacks its table or its end. GDAL would read what is there without a word."""
    files = parts(path)
    if ".dbf" not in files:
        raise InputError(f"{label} lacks its .dbf file, which holds the attributes. Put it beside the .shp.")
    rows, header_size, row_size = struct.unpack_from("<IHH", _header(files[".dbf"]), 4)
    sizes = {".dbf": header_size + rows * row_size}
    for suffix in files.keys() & {".shp", ".shx"}:
        sizes[suffix] = 2 * struct.unpack_from(">I", _header(files[suffix]), 24)[0]
    for suffix, size in sizes.items():
        if files[suffix].stat().st_size < max(size, 1):
            raise InputError(f"The {suffix} file of {label} is cut short or damaged. Export it again.")


def declares_encoding(path: Path) -> bool:
    files = parts(path)
    return ".cpg" in files or _header(files[".dbf"])[29] != 0  # dBASE's language driver


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(32).ljust(32, b"\0")
