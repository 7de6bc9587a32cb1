"""What QGIS loads: the plugin, and its entry in the Processing toolbox."""

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsApplication, QgsProcessingProvider

from .check import Check
from .command import SETTING
from .generalise import Generalise
from .learning import Compare, Revise


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "agentgen"

    def name(self) -> str:
        return "agentgen"

    def load(self) -> bool:
        label = "The agentgen command (leave empty to search the path)"
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        ProcessingConfig.addSetting(Setting(self.name(), SETTING, label, "", valuetype=Setting.FILE))
        ProcessingConfig.readSettings()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(SETTING)

    def loadAlgorithms(self) -> None:
        for algorithm in (Generalise, Check, Revise, Compare):
            self.addAlgorithm(algorithm())


class Plugin:
    def initProcessing(self) -> None:
        self.provider = Provider()
        QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(self.provider)
