"""Write layers as a GeoPackage, or as a file in another format with the other layers beside it."""

import json
import os
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from agentgen.errors import InputError
from agentgen.reading import shapefiles
from agentgen.reading.fields import free_names
from agentgen.reading.formats import GEOMETRY, OWN_KEY, frame_layer, require_fiona, require_plain_path
from agentgen.specification import suggestion
from agentgen.writing.columns import fit_fields
from agentgen.writing.staging import PathLike, check_output, staged
from agentgen.writing.tables import OutputLayer, to_frame, with_typed_times

SHAPEFILE, GEOPACKAGE, PARQUET = "ESRI Shapefile", "GPKG", "Parquet"
DRIVERS = {
    ".gpkg": GEOPACKAGE,
    ".shp": SHAPEFILE,
    ".zip": SHAPEFILE,
    ".geojson": "GeoJSON",
    ".json": "GeoJSON",
    ".fgb": "FlatGeobuf",
    ".parquet": PARQUET,
    ".geoparquet": PARQUET,
}


@dataclass(frozen=True)
class Destination:
    """Where a set of layers goes. The first name is the main layer's; the others may be left unwritten."""

    path: Path
    names: tuple[str, ...]
    overwrite: bool = False
    inputs: tuple[PathLike | None, ...] = ()
    engine: str = "pyogrio"

    @property
    def driver(self) -> str:
        suffix = self.path.suffix.lower()
        if suffix not in DRIVERS:
            raise InputError(f"The extension of {self.path} names no format. {suggestion(suffix, DRIVERS)}")
        return DRIVERS[suffix]

    def check(self) -> None:
        """Refuse a path that cannot be written."""
        if self.driver != PARQUET:
            require_plain_path(self.path.absolute())
        # SQLite would apply the other program's journal to the new file.
        for journal in (f"{self.path}-wal", f"{self.path}-journal"):
            if os.path.exists(journal):
                raise InputError(
                    f"{self.path} is open in another program. Close it or, after a crash, delete {journal}."
                )
        if self.engine == "fiona":
            require_fiona()
        check_output(self.path, overwrite=self.overwrite, inputs=self.inputs, companions=self._companions())

    def rehearse(self, layer: OutputLayer, crs: CRS | None) -> None:
        """Refuse fields, values or a CRS that the format cannot hold."""
        self.check()
        fitted = self._fit(layer, [])
        with tempfile.TemporaryDirectory() as folder:
            try:
                self._write({self.names[0]: replace(fitted, tables=lambda: iter(()))}, Path(folder), crs)
            except OSError as error:
                raise InputError(f"Cannot write {self.path}: {error}") from None

    def write(self, layers: Mapping[str, OutputLayer], crs: CRS | None) -> list[str]:
        """Write the layers whole or not at all. Return notes on any field that had to change."""
        notes: list[str] = []
        self.check()
        fitted = {name: self._fit(layer, notes) for name, layer in layers.items()}
        companions = self._companions()
        with staged(self.path, overwrite=self.overwrite, inputs=self.inputs, companions=companions) as path:
            self._write(fitted, path.parent, crs)
        return notes

    @property
    def _is_zip(self) -> bool:
        return self.path.suffix.lower() == ".zip"

    def _file(self, name: str) -> Path:
        if self._is_zip:
            return self.path.with_name(f"{name}.shp")
        if name == self.names[0] or self.driver == GEOPACKAGE:
            return self.path
        return self.path.with_stem(f"{self.path.stem}_{name}")

    def _companions(self) -> list[Path]:
        if self._is_zip or self.driver == GEOPACKAGE:
            return []
        files = [self._file(name) for name in self.names]
        if self.driver == SHAPEFILE:
            suffixes = [*shapefiles.SUFFIXES, *map(str.upper, shapefiles.SUFFIXES)]
            files = [file.with_suffix(suffix) for file in files for suffix in suffixes]
        return [file for file in files if file != self.path]

    def _fit(self, layer: OutputLayer, notes: list[str]) -> OutputLayer:
        return with_typed_times(layer) if self.driver == PARQUET else fit_fields(layer, self.driver, notes)

    def _write(self, layers: Mapping[str, OutputLayer], folder: Path, crs: CRS | None) -> None:
        if self.driver == "GeoJSON" and crs:
            if not (code := crs.to_authority()):
                raise InputError(
                    "GeoJSON can only name a CRS that has a code, and this has none. Write a .gpkg."
                )
            crs = CRS.from_authority(*code)
        for name, layer in layers.items():
            # GeoPandas writes no plain tables through fiona.
            writer = _write_fiona if self.engine == "fiona" and layer.geometry_type else _write_pyogrio
            file = folder / self._file(name).name
            if self.driver == PARQUET:
                _write_parquet(layer, file, crs)
                continue
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "'crs' was not provided|.*created as String field")
                writer(layer, file, name, self.driver, crs)
            if self.driver == SHAPEFILE and layer.geometry_type:  # GDAL writes .shp even if asked for .SHP.
                file.with_suffix(".shp").replace(file)
            if self.driver != GEOPACKAGE:
                _read_back(file, self.driver)
        if self._is_zip:
            parts = sorted(folder.iterdir())
            with zipfile.ZipFile(folder / self.path.name, "w", zipfile.ZIP_DEFLATED) as archive:
                for part in parts:
                    archive.write(part, part.name)
                    part.unlink()


def write_frames(
    frames: Mapping[str, pd.DataFrame],
    path: PathLike,
    *,
    overwrite: bool = False,
    inputs: Iterable[PathLike | None] = (),
) -> list[str]:
    """Write GeoDataFrames of one CRS as layers, whole or not at all."""
    layers = {}
    for name, frame in frames.items():
        source = frame_layer(frame, name)
        kinds = frame.geom_type.dropna().unique()
        schema = source.fields.append(pa.field(GEOMETRY, pa.large_binary()))
        layers[name] = OutputLayer(schema, source.tables, kinds[0] if len(kinds) == 1 else "Unknown")
    return Destination(Path(path), tuple(frames), overwrite, tuple(inputs)).write(layers, source.crs)


def _read_back(file: Path, driver: str) -> None:
    """Fail if a file is cut short: but for SQLite's, GDAL's writers do not always notice a full disk."""
    try:
        if driver == SHAPEFILE:
            shapefiles.require_whole(file, file.name)
        elif driver == "GeoJSON":
            with file.open("rb") as text:
                text.seek(-8, os.SEEK_END)
                if text.read().split()[-2:] != [b"]", b"}"]:
                    raise InputError("no end")
        else:
            with pyogrio.open_arrow(file, use_pyarrow=True) as (_, stream):
                if sum(map(len, stream)) < pyogrio.read_info(file)["features"]:
                    raise InputError("too few features")
    except (InputError, DataSourceError, DataLayerError, OSError) as error:
        raise OSError(f"{file.name} came out incomplete; the disk may be full") from error


def _layer_options(layer: OutputLayer, driver: str) -> dict[str, str]:
    if driver == GEOPACKAGE:
        # The user's own fid or geom would otherwise be taken for the table's key or geometry.
        names = layer.schema.names
        key = "fid" if free_names(["fid"], names) == ["fid"] else free_names([OWN_KEY], names)[0]
        return {"FID": key, "GEOMETRY_NAME": free_names(["geom"], names)[0]}
    if driver == "FlatGeobuf" and not layer.geometry_type:
        return {"SPATIAL_INDEX": "NO"}
    return {"AUTODETECT_JSON_STRINGS": "NO"} if driver == "GeoJSON" else {}


def _write_pyogrio(layer: OutputLayer, path: Path, name: str, driver: str, crs: CRS | None) -> None:
    geometry = free_names(["wkb_geometry"], layer.schema.names)[0]
    schema = pa.schema(
        [field.with_name(geometry) if field.name == GEOMETRY else field for field in layer.schema]
    )
    faults: list[BaseException] = []

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for table in layer.tables():
                yield from pa.table(table.columns, schema=schema).to_batches()
        except GeneratorExit:
            raise
        except BaseException as fault:  # GDAL pulls these batches, and would swallow even Ctrl-C.
            faults.append(fault)

    spatial = {"geometry_name": geometry, "geometry_type": layer.geometry_type, "crs": crs and crs.to_wkt()}
    try:
        pyogrio.write_arrow(
            pa.RecordBatchReader.from_batches(schema, batches()),
            path,
            layer=name,
            driver=driver,
            encoding="UTF-8" if driver == SHAPEFILE else None,
            layer_options=_layer_options(layer, driver),
            **(spatial if layer.geometry_type else {}),
        )
    except (DataSourceError, DataLayerError) as error:
        raise OSError(str(error)) from error
    if faults:
        raise faults[0]


_FIONA_TYPES: dict[Callable[[pa.DataType], bool], str] = {
    pa.types.is_boolean: "bool",
    pa.types.is_int64: "int64",
    pa.types.is_uint32: "int64",
    pa.types.is_integer: "int32",
    pa.types.is_floating: "float",
    pa.types.is_date: "date",
    pa.types.is_timestamp: "datetime",
    pa.types.is_binary: "bytes",
}


def _write_fiona(layer: OutputLayer, path: Path, name: str, driver: str, crs: CRS | None) -> None:
    import fiona

    layer = with_typed_times(layer)
    properties = {
        field.name: next((kind for test, kind in _FIONA_TYPES.items() if test(field.type)), "str")
        for field in layer.schema
        if field.name != GEOMETRY
    }
    try:
        to_frame(layer, crs).to_file(
            path,
            driver=driver,
            engine="fiona",
            schema={"geometry": layer.geometry_type, "properties": properties},
            encoding="UTF-8",
            **({"layer": name} if driver == GEOPACKAGE else {}),
            **_layer_options(layer, driver),
        )
    except (fiona.errors.FionaError, fiona._err.CPLE_BaseError, RuntimeError) as error:
        raise OSError(str(error)) from error


def _write_parquet(layer: OutputLayer, path: Path, crs: CRS | None) -> None:
    import pyarrow.parquet as pq

    schema = layer.schema
    if layer.geometry_type:
        name = free_names(["geometry"], schema.names)[0]
        kinds = [] if layer.geometry_type == "Unknown" else [layer.geometry_type]
        column = {"encoding": "WKB", "geometry_types": kinds, "crs": crs and crs.to_json_dict()}
        geo = {"version": "1.0.0", "primary_column": name, "columns": {name: column}}
        schema = schema.set(len(schema) - 1, pa.field(name, pa.binary())).with_metadata(
            {"geo": json.dumps(geo)}
        )
    with pq.ParquetWriter(path, schema) as writer:
        for table in layer.tables():
            writer.write_table(pa.table(table.columns, schema=schema))
