"""Open any one layer as a stream of Arrow tables whose last column is the geometry, as WKB."""

import json
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from agentgen.errors import InputError
from agentgen.reading import shapefiles

BATCH_ROWS = 32_768
GEOMETRY = "\0geometry"
"""The name of the WKB column, which no field of a user's can have."""
OWN_KEY = "gen_fid"
"""The primary key of our GeoPackages when the user has a field named fid."""

_KEPT_METADATA = (b"GDAL:OGR:type", b"GDAL:OGR:subtype", b"GDAL:OGR:alternative_name", b"GDAL:OGR:comment")
_CURVE_TYPES = range(8, 15)  # in WKB, from CircularString to Surface


@dataclass(frozen=True)
class Layer:
    label: str
    """How messages name it."""
    crs: CRS | None
    fields: pa.Schema
    tables: Callable[[], Iterator[pa.Table]]
    frame: pd.DataFrame | None = None
    """The attributes as the caller gave them, if they came in a frame."""


@contextmanager
def reading(label: str) -> Iterator[None]:
    """Turn the libraries' complaints about a file into one message."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about rings and measures, which cleaning mends
            yield
    except InputError:
        raise
    except (DataSourceError, DataLayerError, pa.ArrowException, OSError, ValueError, LookupError) as error:
        cause = str(error).split("; It might help")[0].rstrip(".")
        raise InputError(f"Cannot read {label}: {cause}.") from None


@contextmanager
def gdal_option(name: str, value: Any) -> Iterator[None]:
    before = pyogrio.get_gdal_config_option(name)
    pyogrio.set_gdal_config_options({name: value})
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options({name: before})


def require_plain_path(path: Path) -> None:
    """Refuse a path that pyogrio and fiona would take for a URL, and so for another file."""
    if "!" in str(path) or ";" in path.name:
        raise InputError(f"The GIS libraries cannot use a path with '!' or ';' in it. Rename {path}.")


def _with_geometry(attributes: pa.Table, wkb: Any) -> pa.Table:
    wkb = wkb if isinstance(wkb, pa.ChunkedArray) else pa.array(wkb, pa.large_binary())
    columns = [*attributes.columns, wkb.cast(pa.large_binary())]
    return pa.table(columns, schema=pa.schema([*attributes.schema, (GEOMETRY, pa.large_binary())]))


def _encoding(path: Path, declared: str | None) -> str | None:
    """Return the encoding to ask for. A shapefile that declares none is UTF-8, or else an error."""
    if not shapefiles.is_shapefile(path):
        return None
    return declared or (None if shapefiles.declares_encoding(path) else "UTF-8")


def _not_utf8(label: str) -> InputError:
    return InputError(f"The text in {label} is not UTF-8. Name its encoding, such as --encoding cp1252.")


def pyogrio_layer(path: Path, label: str, *, encoding: str | None = None, **query: Any) -> Layer:
    with reading(label):
        options = {"encoding": _encoding(path, encoding), "batch_size": BATCH_ROWS, "use_pyarrow": True}
        options["datetime_as_string"] = True  # Otherwise a local time is taken for UTC.
        try:
            with pyogrio.open_arrow(path, return_fids=True, **query, **options) as (meta, stream):
                key, *names = stream.schema.names
                schema = stream.schema
        except UnicodeDecodeError:
            raise _not_utf8(label) from None
    if meta["geometry_type"] is None:
        raise InputError(f"{label} has no geometry.")
    geometry = len(names) - names[::-1].index(meta["geometry_name"] or "wkb_geometry")
    # A primary key with a name of the user's choosing is an attribute too.
    first = 1 if key.lower() in ("fid", "ogc_fid", OWN_KEY) or key in names else 0
    kept = [index for index in range(first, len(schema)) if index != geometry]

    def tables() -> Iterator[pa.Table]:
        with reading(label), pyogrio.open_arrow(path, return_fids=True, **query, **options) as (_, stream):
            for batch in stream:
                table = pa.table(batch)
                try:
                    table.validate(full=True)
                except pa.ArrowInvalid:
                    raise _not_utf8(label) from None
                wkb = table.column(geometry)
                if _has_curves(wkb):  # Only pyogrio's slower reader turns arcs into chords.
                    fids = table.column(0).to_numpy()
                    wkb = pyogrio.raw.read(path, layer=query.get("layer"), columns=[], fids=fids)[2]
                columns = [batch.column(index) for index in kept]
                codes = [getattr(column, "indices", column) for column in columns]
                yield _with_geometry(pa.table(codes, schema=fields), wkb)

    fields = pa.schema([_unconstrained(schema.field(index)) for index in kept])
    return Layer(label, _crs(meta["crs"]), fields, tables)


def _unconstrained(field: pa.Field) -> pa.Field:
    """Return a field without the rules that a result may break, and with a coded domain's codes as values."""
    metadata = {key: value for key, value in (field.metadata or {}).items() if key in _KEPT_METADATA}
    return pa.field(field.name, getattr(field.type, "index_type", field.type), metadata=metadata or None)


def _has_curves(wkb: pa.ChunkedArray) -> bool:
    headers = pc.unique(pc.binary_slice(wkb.cast(pa.large_binary()), 0, 5)).drop_null().to_pylist()
    types = (int.from_bytes(header[1:], "little" if header[0] else "big") for header in headers if header)
    return any((code & 0xFFFF) % 1000 in _CURVE_TYPES for code in types)


def osm_layer(path: Path, label: str, **query: Any) -> Layer:
    """Open an OpenStreetMap extract, with the tunnel tag as a field of its lines."""
    layer = pyogrio_layer(path, label, **query)
    if query["layer"] != "lines":
        return layer

    def tables() -> Iterator[pa.Table]:
        for table in layer.tables():
            tags = pc.extract_regex(table["other_tags"], '"tunnel"=>"(?P<tunnel>[^"]*)"')
            yield table.add_column(0, "tunnel", pc.struct_field(tags, "tunnel"))

    return replace(layer, fields=layer.fields.insert(0, pa.field("tunnel", pa.string())), tables=tables)


def fiona_layer(path: Path, label: str, *, encoding: str | None = None, **query: Any) -> Layer:
    """Read a whole layer through geopandas and fiona."""
    require_fiona()
    import fiona

    options = {"layer": query["layer"], "encoding": _encoding(path, encoding)}
    if options["encoding"] and not encoding:  # fiona drops text that it cannot decode.
        deque(pyogrio_layer(path, label, **query).tables(), maxlen=0)
    with reading(label):
        try:
            frame = gpd.read_file(path, engine="fiona", **options)
            with fiona.open(path, **options) as source:
                # pandas makes floats of integers with nulls, which loses the digits of long ids.
                types = source.schema["properties"]
                lossy = [name for name in types if types[name].startswith("int") and frame[name].hasnans]
                for name in (name for name in types if types[name] == "date"):
                    frame[name] = pd.to_datetime(frame[name]).astype(pd.ArrowDtype(pa.date32()))
                for name in lossy:
                    frame[name] = pd.array([feature.properties[name] for feature in source], "Int64")
        except fiona.errors.FionaError as error:
            raise InputError(f"Cannot read {label}: {error}") from None
    return replace(frame_layer(frame, label), frame=None)


def require_fiona() -> None:
    try:
        import fiona  # noqa: F401
    except ImportError:
        raise InputError("The engine 'fiona' is not installed. Install the extra named fiona.") from None


ENGINES: dict[str, Callable[..., Layer]] = {"pyogrio": pyogrio_layer, "fiona": fiona_layer}


def parquet_layer(path: Path, label: str) -> Layer:
    import pyarrow.parquet as pq

    with reading(label):
        schema = pq.read_schema(path)
        if b"geo" not in (schema.metadata or {}):
            raise InputError(f"{label} is Parquet but not GeoParquet: it names no geometry column.")
        geo = json.loads(schema.metadata[b"geo"])
        geometry = geo["primary_column"]
        column = geo["columns"][geometry]
        if column["encoding"] != "WKB":
            return replace(frame_layer(gpd.read_parquet(path), label), frame=None)
        crs = _crs(column.get("crs", "OGC:CRS84"))
    boxes = [steps[0] for steps in column.get("covering", {}).get("bbox", {}).values()]
    kept = [name for name in schema.names if name not in (geometry, *boxes, "__index_level_0__")]

    def tables() -> Iterator[pa.Table]:
        with reading(label), pq.ParquetFile(path) as file:
            for table in map(pa.table, file.iter_batches(BATCH_ROWS)):
                yield _with_geometry(table.select(kept), table[geometry])

    return Layer(label, crs, pa.schema([schema.field(name).with_nullable(True) for name in kept]), tables)


def frame_layer(frame: gpd.GeoDataFrame | gpd.GeoSeries, label: str) -> Layer:
    if isinstance(frame, gpd.GeoSeries):
        frame = gpd.GeoDataFrame(geometry=frame.array)
    if frame.active_geometry_name not in frame.columns:
        raise InputError(f"There is no geometry column in {label}. Call set_geometry() on it.")
    attributes = pd.DataFrame(frame.drop(columns=frame.active_geometry_name))
    if any(name is not None and name not in attributes.columns for name in frame.index.names):
        attributes = attributes.reset_index(allow_duplicates=True)  # A named index holds the user's ids.
    columns = [_arrow_column(column) for _, column in attributes.items()]
    table = pa.table(columns, names=[str(name) for name in attributes.columns])

    def tables() -> Iterator[pa.Table]:
        for start in range(0, len(frame), BATCH_ROWS):
            wkb = shapely.to_wkb(frame.geometry.array[start : start + BATCH_ROWS].to_numpy())
            yield _with_geometry(table.slice(start, BATCH_ROWS), wkb)

    return Layer(label, _crs(frame.crs), table.schema, tables, attributes)


def _arrow_column(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # mixed or custom objects, which no file can hold
        return pa.array(column.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True)


def _crs(definition: Any) -> CRS | None:
    """Return the horizontal CRS, or None for no CRS or a local one that is not tied to the Earth."""
    if definition is None:
        return None
    crs = CRS.from_user_input(definition)
    placed = (crs.is_projected or crs.is_geographic) and not crs.name.lower().startswith("undefined")
    return crs if placed else None
