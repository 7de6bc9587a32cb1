"""Run by QGIS's own Python: use the plugin as the desktop does, and print what happens."""

import json
import os
import sys
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProject,
    QgsVectorLayer,
)

plugins, command, small_town, real_town = sys.argv[1:]
application = QgsApplication([], False)
application.initQgis()
sys.path += [plugins, str(Path(application.pkgDataPath(), "python", "plugins"))]

import agentgen_qgis  # noqa: E402
import processing  # noqa: E402
from processing.core.ProcessingConfig import ProcessingConfig  # noqa: E402


class Watcher(QgsProcessingFeedback):
    def __init__(self, cancel_at=None):
        super().__init__()
        self.cancel_at, self.late_stages, self.most = cancel_at, [], 0

    def setProgressText(self, stage):
        self.most = max(self.most, self.progress())
        if self.isCanceled() and stage == "Writing":
            self.late_stages.append(stage)
        if stage == self.cancel_at:
            self.cancel()


def loaded(algorithm, buildings, feedback=None, **more):
    parameters = {"BUILDINGS": buildings, "OUTPUT": "TEMPORARY_OUTPUT", **more}
    context = QgsProcessingContext()
    context.setProject(project)
    results = processing.runAndLoadResults(f"agentgen:{algorithm}", parameters, feedback, context)
    return project.mapLayer(results["OUTPUT"])


def refusal(buildings, feedback=None, **more):
    try:
        loaded("generalise", buildings, feedback, **more)
    except QgsProcessingException as error:
        return str(error)
    return ""


ProcessingConfig.initialize()
plugin = agentgen_qgis.classFactory(None)
plugin.initGui()
project, seen = QgsProject.instance(), {}
memory = QgsVectorLayer(f"{small_town}|layername=buildings").materialize(QgsFeatureRequest())
project.addMapLayer(memory)
memory.selectByExpression("n in (1, 4)")

# Any of these would stop the command, if it were passed on.
os.environ |= {"PYTHONHOME": "/nowhere", "GDAL_SKIP": "GPKG", "PATH": ""}
ProcessingConfig.setSettingValue("AGENTGEN_COMMAND", command)
watcher = Watcher()
result = loaded("generalise", QgsProcessingFeatureSourceDefinition(memory.id(), True), watcher)
seen["selected from memory"] = sorted(feature["n"] for feature in result.getFeatures())
seen["buildings style"] = result.renderer().symbol().color().name()
seen["progress"] = watcher.most
seen["conflicts style"] = loaded("check", memory).renderer().classAttribute()

watcher = Watcher(cancel_at="Reading")
seen["cancelled"] = refusal(f"{real_town}|layername=buildings", watcher, RULES="basic")
seen["stages after cancelling"] = watcher.late_stages

ProcessingConfig.setSettingValue("AGENTGEN_COMMAND", small_town)
seen["wrong setting"] = refusal(memory)
ProcessingConfig.setSettingValue("AGENTGEN_COMMAND", "")
os.environ["HOME"] = plugins
seen["missing"] = refusal(memory)

plugin.unload()
print(json.dumps(seen))
application.exitQgis()
