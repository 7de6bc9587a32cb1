"""Find the layer that the user means in a file, a folder, a zip archive or a frame."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict

import geopandas as gpd
import pyogrio

from agentgen.errors import InputError
from agentgen.reading import formats, shapefiles
from agentgen.reading.formats import Layer
from agentgen.specification import suggestion

OneSource: TypeAlias = gpd.GeoDataFrame | gpd.GeoSeries | str | os.PathLike[str]
Data: TypeAlias = OneSource | Sequence[OneSource]

_SUFFIXES = {".shp", ".gpkg", ".geojson", ".fgb", ".parquet", ".geoparquet"}
_OSM_LAYERS = {
    "buildings": ("multipolygons", "building IS NOT NULL AND building <> 'no'"),
    "roads": ("lines", "highway IS NOT NULL"),
    "waterways": ("lines", "waterway IS NOT NULL"),
    "railways": ("lines", "railway IN ('rail', 'light_rail', 'narrow_gauge')"),
    "water": ("multipolygons", "\"natural\" = 'water'"),
}


class ReadOptions(TypedDict, total=False):
    """The keywords that say how to read a town."""

    layer: str | None
    """The layer of buildings, where a file or folder has several."""
    roads_layer: str | None
    barriers: Mapping[str, Data | None] | None
    """Further barriers by name. None stands for the layer of that name beside the buildings."""
    crs: Any
    """The CRS of layers that declare none, or declare one that their coordinates rule out."""
    working_crs: Any
    """A projected CRS whose distances are to be taken as true."""
    encoding: str | None
    """The text encoding of shapefiles."""
    engine: Literal["pyogrio", "fiona"]


@dataclass(frozen=True)
class _Entry:
    """One layer on offer."""

    path: Path
    label: str
    layer: str | None = None
    where: str | None = None


def listed(data: Data) -> list[OneSource]:
    return list(data) if isinstance(data, list | tuple) else [data]


class Finder:
    """Opens layers, and keeps the temporary copies that some need until `cleanup` closes."""

    def __init__(self, options: ReadOptions, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._catalogues: dict[Path, dict[str, _Entry]] = {}
        self.files: set[Path] = set()
        """Every file that a layer was taken from."""
        engine = options.get("engine", "pyogrio")
        if engine not in formats.ENGINES:
            raise InputError(f"There is no engine '{engine}'. {suggestion(engine, formats.ENGINES)}")
        self._open = partial(formats.ENGINES[engine], encoding=options.get("encoding"))

    def named(self, data: Data, role: str, layer: str | None, option: str) -> list[Layer]:
        """Return one layer from each source that the user gave for this role."""
        layers = []
        for source in listed(data):
            if isinstance(source, gpd.GeoDataFrame | gpd.GeoSeries):
                layers.append(formats.frame_layer(source, f"the {role} frame"))
                continue
            if not isinstance(source, str | os.PathLike):
                raise InputError(f"The {role} must be a GeoDataFrame or a path, not {type(source).__name__}.")
            catalogue = self._catalogue(Path(source))
            name = _choose(catalogue, role, layer)
            if name is None and layer is None and len(catalogue) == 1:
                [name] = catalogue
            if name is None and layer:
                raise InputError(f"{source} has no layer '{layer}'. {suggestion(layer, catalogue)}")
            if name is None:
                raise InputError(
                    f"Which layer of {source} holds the {role}? Use {option}: {', '.join(catalogue)}."
                )
            layers.append(self._layer(catalogue[name]))
        return layers

    def beside(self, buildings: Data, role: str, layer: str | None) -> list[Layer]:
        """Return the layers for this role that the buildings' own files or folders hold."""
        paths = [Path(source) for source in listed(buildings) if isinstance(source, str | os.PathLike)]
        catalogues = [self._catalogue(path) for path in paths]
        choices = [
            (catalogue, _choose(catalogue, role, layer)) for catalogue in catalogues if len(catalogue) > 1
        ]
        layers = [self._layer(catalogue[name]) for catalogue, name in choices if name]
        if layer and not layers:
            names = [name for catalogue in catalogues for name in catalogue]
            raise InputError(f"There is no layer '{layer}' beside the buildings. {suggestion(layer, names)}")
        return layers

    def _layer(self, entry: _Entry) -> Layer:
        self.files.add(entry.path)
        if entry.path.suffix.lower() in (".parquet", ".geoparquet"):
            return formats.parquet_layer(entry.path, entry.label)
        path = entry.path
        formats.require_plain_path(path)
        if shapefiles.is_shapefile(path):
            with formats.reading(entry.label):
                shapefiles.require_whole(path, entry.label)
            self.files.update(shapefiles.parts(path).values())
            path = self._with_index(path)
        opener = formats.osm_layer if entry.where else self._open
        return opener(path, entry.label, layer=entry.layer, where=entry.where)

    def _catalogue(self, path: Path) -> dict[str, _Entry]:
        if path not in self._catalogues:
            if not path.exists():
                names = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
                hint = suggestion(path.name, names)
                raise InputError(f"{path} does not exist. {hint if hint.endswith('?') else ''}".strip())
            self._catalogues[path] = self._list(path)
            if not self._catalogues[path]:
                raise InputError(f"{path} holds no layer with geometry.")
        return self._catalogues[path]

    def _list(self, path: Path) -> dict[str, _Entry]:
        suffix = path.suffix.lower()
        if path.is_dir() and suffix != ".gdb":
            return _list_files(sorted(path.iterdir()), path, path)
        if suffix == ".zip":
            self.files.add(path)
            folder = self._unzip(path)
            return _list_files(sorted(folder.rglob("*")), folder, path)
        return _list_layers(path, str(path))

    def _unzip(self, path: Path) -> Path:
        folder = self._temporary_folder()
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > shutil.disk_usage(folder).free:
                    raise InputError(f"There is no room to unpack {path} in {folder.parent}.")
                archive.extractall(folder)
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise InputError(f"Cannot unpack {path}: {error}.") from None
        return folder

    def _with_index(self, path: Path) -> Path:
        """Return the shapefile or, if it lacks its .shx, a copy with one. The user's folder is left alone."""
        parts = shapefiles.parts(path)
        if ".shx" in parts:
            return path
        folder = self._temporary_folder()
        for suffix, part in parts.items():
            shutil.copyfile(part, folder / f"layer{suffix}")
        with formats.gdal_option("SHAPE_RESTORE_SHX", True), formats.reading(str(path)):
            pyogrio.list_layers(folder / "layer.shp")
        return folder / "layer.shp"

    def _temporary_folder(self) -> Path:
        return Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))


def _list_files(files: list[Path], folder: Path, shown_as: Path) -> dict[str, _Entry]:
    entries: dict[str, _Entry] = {}
    for file in files:
        if file.suffix.lower() in _SUFFIXES and not file.name.startswith("."):
            relative = file.relative_to(folder)
            # Only a GeoPackage has layers worth listing; the other formats are opened once chosen.
            inside = file.suffix.lower() == ".gpkg"
            label = str(shown_as / relative)
            found = _list_layers(file, label) if inside else {file.stem: _Entry(file, label)}
            for name, entry in found.items():
                name = file.stem if len(found) == 1 else name
                entries[f"{relative}:{name}" if name in entries else name] = entry
    return entries


def _list_layers(path: Path, label: str) -> dict[str, _Entry]:
    suffix = path.suffix.lower()
    if suffix in (".pbf", ".osm"):
        return {name: _Entry(path, f"{label} ({name})", *query) for name, query in _OSM_LAYERS.items()}
    if suffix in _SUFFIXES - {".gpkg"}:
        return {path.stem: _Entry(path, label)}
    formats.require_plain_path(path)
    with formats.reading(label):
        names = [name for name, geometry_type in pyogrio.list_layers(path) if geometry_type]
    return {name: _Entry(path, f"{label} (layer {name})", name) for name in names}


def _choose(catalogue: Mapping[str, _Entry], role: str, layer: str | None) -> str | None:
    """Return the layer with this name or, failing that, the one whose name mentions the role."""
    if layer in catalogue:
        return layer
    wanted = (layer or role).casefold()
    matches = [name for name in catalogue if name.rpartition(":")[2].casefold() == wanted]
    if not matches and layer is None:
        matches = [name for name in catalogue if _mentions(name, role)]
    if len(matches) > 1:
        options = ", ".join(f"{name} in {catalogue[name].label}" for name in matches)
        raise InputError(f"Several layers could hold the {role}: {options}. Name the file or the layer.")
    return matches[0] if matches else None


def _mentions(name: str, role: str) -> bool:
    words = "".join(letter if letter.isalpha() else " " for letter in name.casefold()).split()
    return role in words or role.removesuffix("s") in words
