"""What the algorithms share: their inputs, and the way from QGIS's layers to the command and back."""

import inspect
import tempfile
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterScale,
    QgsProcessingUtils,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from . import command
from .styles import RENDERERS, Stylist

POINTS = Qgis.ProcessingSourceType.VectorPoint
LINES = Qgis.ProcessingSourceType.VectorLine
POLYGONS = Qgis.ProcessingSourceType.VectorPolygon
BUILT_IN_RULES = ["basic", "expert", "revised"]


class Job:
    """One run of an algorithm, with a folder for the files that it exchanges with the command."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        folder: Path,
    ) -> None:
        self.algorithm, self.parameters, self.context = algorithm, parameters, context
        self.feedback, self.folder = feedback, folder

    def get(self, reader: str, name: str) -> Any:
        """Return a parameter's value: `get("Int", name)` calls QGIS's `parameterAsInt`."""
        return getattr(self.algorithm, f"parameterAs{reader}")(self.parameters, name, self.context)

    def rules(self) -> str:
        """Return the rule base that `rules_parameters` chose, or nothing for the default."""
        return self.get("File", "RULES_FILE") or self.get("String", "RULES")

    def export(self, name: str, path: Path) -> Path | None:
        """Write an input's features, as selected, filtered and edited, to a GeoPackage."""
        source = self.get("Source", name)
        if source is None:
            if self.parameters.get(name):
                raise QgsProcessingException(self.algorithm.invalidSourceError(self.parameters, name))
            return None
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName, options.layerName = "GPKG", path.stem
        # With the usual names, a field `fid` would have to be unique, and a field `geom` would clash.
        options.layerOptions = ["FID=gen_fid", "GEOMETRY_NAME=agentgen_geometry", "SPATIAL_INDEX=NO"]
        writer = QgsVectorFileWriter.create(
            str(path),
            source.fields(),
            source.wkbType(),
            source.sourceCrs(),
            self.context.transformContext(),
            options,
        )
        # agentgen repairs or reports invalid shapes itself.
        unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        for feature in source.getFeatures(QgsFeatureRequest(), unchecked):
            self.stop_if_cancelled()
            if not writer.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
                raise QgsProcessingException(f"Cannot copy the {path.stem}: {writer.errorMessage()}")
        return path

    def run(self, verb: str, **options: object) -> dict:
        """Run a command on the town, with the shared options and those of these that have a value."""
        town = self.folder / "town"
        town.mkdir()
        self.export("BUILDINGS", town / "buildings.gpkg")
        self.export("ROADS", town / "roads.gpkg")
        options |= {
            "barrier": self.export("BARRIERS", self.folder / "barriers.gpkg"),
            "scale": round(self.get("Double", "SCALE")),
            "spec": self.get("File", "SPEC"),
            "overwrite": True,  # QGIS has already asked.
        }
        words = [verb, str(town)]
        for name, given in options.items():
            for value in given if isinstance(given, list) else [given]:
                if value is not None and value is not False and value != "":
                    words.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
        return command.run(words, self.feedback)

    def deliver(self, path: Path, layer: str, name: str) -> str | None:
        """Copy a layer that the command wrote to an output, which is styled if QGIS loads it."""
        written = QgsVectorLayer(f"{path}|layername={layer}", layer, "ogr")
        present = written.isValid()  # The command leaves out a layer that would be empty.
        kept = [i for i in written.attributeList() if i not in written.primaryKeyAttributes()]
        fields = _without_fid(written.fields(), kept)
        sink, destination = self.algorithm.parameterAsSink(
            self.parameters,
            name,
            self.context,
            fields,
            written.wkbType() if present else Qgis.WkbType.Polygon,
            written.crs() if present else self.get("Source", "BUILDINGS").sourceCrs(),
        )
        if sink is None:
            return None
        for feature in written.getFeatures():
            self.stop_if_cancelled()
            values = feature.attributes()
            feature.setFields(fields)
            feature.setAttributes([values[i] for i in kept])
            if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
                raise QgsProcessingException(self.algorithm.writeFeatureError(sink, self.parameters, name))
        if layer in RENDERERS and self.context.willLoadLayerOnCompletion(destination):
            self.context.layerToLoadOnCompletionDetails(destination).setPostProcessor(Stylist(layer))
        return destination

    def stop_if_cancelled(self) -> None:
        if self.feedback.isCanceled():
            raise QgsProcessingException("Cancelled.")


class Algorithm(QgsProcessingAlgorithm):
    """A subclass has a docstring for its help, and adds `define` and `work`."""

    title = ""

    def define(self) -> list[QgsProcessingParameterDefinition]:
        """Return the parameters and outputs, beyond those that all the algorithms take."""
        raise NotImplementedError

    def work(self, job: Job) -> dict:
        raise NotImplementedError

    def createInstance(self) -> "Algorithm":
        return type(self)()

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return self.title

    def shortHelpString(self) -> str:
        return "\n".join(" ".join(part.split()) for part in inspect.getdoc(self).split("\n\n"))

    def initAlgorithm(self, configuration: dict | None = None) -> None:
        for definition in (
            QgsProcessingParameterFeatureSource("BUILDINGS", "Buildings", [POLYGONS, POINTS]),
            QgsProcessingParameterFeatureSource("ROADS", "Road centre lines", [LINES], optional=True),
            QgsProcessingParameterFeatureSource(
                "BARRIERS", "Rivers, lakes or railways", [LINES, POLYGONS], optional=True
            ),
            QgsProcessingParameterScale("SCALE", "Scale", 25_000),
            toml_file("SPEC", "Specification"),
            *self.define(),
        ):
            is_parameter = isinstance(definition, QgsProcessingParameterDefinition)
            (self.addParameter if is_parameter else self.addOutput)(definition)

    def processAlgorithm(
        self, parameters: dict, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict:
        command.find_command()  # Fail before the copying, not after.
        # QGIS clears its own folder on leaving, should a file still be open here.
        parent = QgsProcessingUtils.tempFolder(context)
        with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
            outputs = self.work(Job(self, parameters, context, feedback, Path(folder)))
        return {name: value for name, value in outputs.items() if value not in (None, "")}


def _without_fid(fields: QgsFields, kept: list[int]) -> QgsFields:
    """Return these fields with `fid` renamed: a building cut in two repeats it, and a key may not."""
    renamed = QgsFields()
    for field in (QgsField(fields[i]) for i in kept):
        if field.name().lower() == "fid":
            while fields.lookupField(field.name()) >= 0:
                field.setName(f"src_{field.name()}")
        renamed.append(field)
    return renamed


def toml_file(name: str, label: str) -> QgsProcessingParameterFile:
    return QgsProcessingParameterFile(name, label, fileFilter="TOML files (*.toml)", optional=True)


def rules_parameters(label: str) -> list[QgsProcessingParameterDefinition]:
    choice = QgsProcessingParameterEnum("RULES", label, BUILT_IN_RULES, optional=True, usesStaticStrings=True)
    return [choice, toml_file("RULES_FILE", f"{label} from a file, instead")]


def polygon_output(name: str, label: str, *, optional: bool = False) -> QgsProcessingParameterFeatureSink:
    return QgsProcessingParameterFeatureSink(name, label, POLYGONS, optional=optional)


def report_output(*, by_default: bool) -> QgsProcessingParameterFileDestination:
    return QgsProcessingParameterFileDestination(
        "REPORT", "Report", "HTML files (*.html)", optional=True, createByDefault=by_default
    )
