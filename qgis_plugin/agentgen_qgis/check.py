"""The Check algorithm."""

from qgis.core import (
    QgsProcessingOutputBoolean,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFeatureSource,
)

from .algorithm import POINTS, POLYGONS, Algorithm, Job, polygon_output


class Check(Algorithm):
    """Measures whether a building layer, from any tool, is legible at a scale, and maps the conflicts.

    Given the source that the layer was made from, the log also says how much of that is kept.
    """

    title = "Check legibility"

    def define(self) -> list:
        return [
            QgsProcessingParameterFeatureSource(
                "SOURCE", "Source buildings", [POLYGONS, POINTS], optional=True
            ),
            polygon_output("OUTPUT", "Conflicts"),
            QgsProcessingOutputBoolean("OK", "Free of faults"),
            QgsProcessingOutputNumber("ILLEGIBLE", "Buildings with a fault"),
        ]

    def work(self, job: Job) -> dict:
        output = job.folder / "conflicts.gpkg"
        summary = job.run("check", source=job.export("SOURCE", job.folder / "source.gpkg"), output=output)
        job.feedback.pushInfo(f"{summary['legible']:,} of {summary['buildings']:,} buildings are legible.")
        for name, figure in (summary["faults"] | (summary["preservation"] or {})).items():
            job.feedback.pushInfo(f"{name}: {figure}")
        return {
            "OUTPUT": job.deliver(output, "conflicts", "OUTPUT"),
            "OK": summary["ok"],
            "ILLEGIBLE": summary["buildings"] - summary["legible"],
        }
