"""A layer that is made piece by piece as it is written, or all at once as a frame."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import geopandas as gpd
import pandas as pd
import pyarrow as pa
from pyproj import CRS

from agentgen.reading.fields import free_names
from agentgen.reading.formats import GEOMETRY


@dataclass(frozen=True)
class OutputLayer:
    schema: pa.Schema
    """With a geometry type, the last field is `GEOMETRY`."""
    tables: Callable[[], Iterator[pa.Table]]
    geometry_type: str | None = None


def with_typed_times(layer: OutputLayer) -> OutputLayer:
    """Return the layer with timestamps for the times that GDAL gave as text, unless only some have a zone."""
    schema = layer.schema
    for index, field in enumerate(layer.schema):
        if (field.metadata or {}).get(b"GDAL:OGR:type") == b"DateTime":
            for kind in (pa.timestamp("ms", "UTC"), pa.timestamp("ms")):
                with suppress(pa.ArrowInvalid):
                    for table in layer.tables():
                        table.column(index).cast(kind)
                    schema = schema.set(index, pa.field(field.name, kind))
    return replace(layer, schema=schema, tables=lambda: (table.cast(schema) for table in layer.tables()))


def to_frame(layer: OutputLayer, crs: CRS | None) -> pd.DataFrame:
    layer = with_typed_times(layer)
    table = pa.concat_tables([layer.schema.empty_table(), *layer.tables()])
    frame = pd.DataFrame(
        {name: _series(table[name]) for name in table.column_names if name != GEOMETRY},
        index=pd.RangeIndex(len(table)),
    )
    if not layer.geometry_type:
        return frame
    name = free_names(["geometry"], table.column_names)[0]
    frame[name] = gpd.GeoSeries.from_wkb(table[GEOMETRY].to_numpy(), crs=crs)
    return gpd.GeoDataFrame(frame, geometry=name)


def _series(column: pa.ChunkedArray) -> pd.Series:
    if column.null_count and (pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)):
        return column.to_pandas(types_mapper=pd.ArrowDtype).convert_dtypes()  # not floats, which lose digits
    return column.to_pandas()
