"""Any tool as a Processing algorithm: layers to files, the command, and its files back to layers."""

from __future__ import annotations

import html
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig
from qgis import core
from qgis.core import QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtGui import QIcon

from . import program
from .job import Job
from .log import Log
from .outputs import check_not_in_use, refresh_layers
from .tools import Tool

ICON = str(Path(__file__).with_name("icon.svg"))
PROGRAM_SETTING = "SPATIALCLUST_PROGRAM"

_PASTE = f"paste this line into {'PowerShell' if sys.platform == 'win32' else 'a terminal'}:"
_MISSING = f"The spatialclust program is not installed yet. To install it, {_PASTE}"
_WHERE = "Settings > Options > Processing > Providers > spatialclust"


class Algorithm(core.QgsProcessingAlgorithm):
    """Runs one tool."""

    def __init__(self, tool: Tool) -> None:
        super().__init__()
        self.tool = tool
        self._written: Path | None = None

    def createInstance(self) -> Algorithm:
        return Algorithm(self.tool)

    def name(self) -> str:
        return self.tool.name

    def displayName(self) -> str:
        return self.tool.title

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def tags(self) -> list[str]:
        return self.tool.tags.split(",")

    def shortDescription(self) -> str:
        return self.tool.help[0]

    def shortHelpString(self) -> str:
        paragraphs = list(self.tool.help)
        if not _program():
            paragraphs.insert(0, f"<b>{_MISSING}</b>\n<code>{html.escape(program.install_line(), quote=False)}</code>")
        return "\n".join(paragraphs)

    def initAlgorithm(self, configuration: Any = None) -> None:
        for option in self.tool.options:
            option.declare(self)
        extra = core.QgsProcessingParameterString("EXTRA", "More options, as on the command line", optional=True)
        extra.setHelp(f"Any other options of spatialclust {self.tool.command}, such as --threads 2.")
        extra.setFlags(extra.flags() | core.QgsProcessingParameterDefinition.Flag.FlagAdvanced)
        self.addParameter(extra)
        self.tool.output.declare(self)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, str]:
        executable, feedback = _require_program(), feedback or QgsProcessingFeedback()
        with tempfile.TemporaryDirectory(dir=core.QgsProcessingUtils.tempFolder()) as folder:
            job = Job(self, parameters, context, feedback, Path(folder))
            files = self.tool.output.files(job)
            words = [word for option in self.tool.options for word in option.words(job)]
            words += _split(job.read("String", "EXTRA"))
            check_not_in_use(job, Path(files["--output"]))  # only now, when every input has been opened
            words += [f"{flag}={path}" for flag, path in files.items()]
            if not feedback.isCanceled():
                self._run([executable, self.tool.command, *words], feedback)
        if feedback.isCanceled():
            raise QgsProcessingException("Cancelled.")
        self._written = Path(files["--output"])
        return self.tool.output.results(job, files)

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: Any) -> dict[str, str]:
        """Back on the project's thread. Returning nothing leaves the outputs as they are."""
        if self._written:
            refresh_layers(self._written, context)
        return {}

    def _run(self, command: list[str], feedback: QgsProcessingFeedback) -> None:
        feedback.pushCommandInfo(shlex.join(command))
        feedback.setProgress(0)
        feedback.setProgressText("Running spatialclust")
        log = Log(feedback)
        try:
            code = program.run(command, log.add, feedback.isCanceled)
        except OSError as error:
            remedy = f"To install it again, {_PASTE}\n{program.install_line()}"
            raise QgsProcessingException(f'Cannot start "{command[0]}" ({error.strerror}). {remedy}') from None
        if code and not feedback.isCanceled():
            raise QgsProcessingException(self._explained(log, code))

    def _explained(self, log: Log, code: int) -> str:
        """The program's own message, and the dialog's names for the options that it mentions."""
        if not log.error:
            return f"The spatialclust program stopped with code {code}. The log above has all that it printed."
        lines = list(log.error)
        if log.misunderstood:
            lines += [f"If the program is older than the plugin, {_PASTE}", program.install_line()]
            return "\n".join(lines)
        for option in self.tool.options:
            keyword = option.flag.lstrip("-").replace("-", "_")  # as Python spells it
            pattern = rf"(?<![\w-])({option.flag}(?![\w-])|{keyword}(?==))"
            if option.flag and (mention := re.search(pattern, "\n".join(log.error))):
                lines.append(f'Here, {mention[1]} is "{option.label}".')
        return "\n".join(lines)


def _chosen_program() -> str:
    return str(os.environ.get(PROGRAM_SETTING) or ProcessingConfig.getSetting(PROGRAM_SETTING) or "")


def _program() -> str | None:
    return _chosen_program() or program.find("spatialclust")


def _require_program() -> str:
    found = _program()
    if found is None:
        elsewhere = f"If it is installed elsewhere, give its path in {_WHERE}."
        raise QgsProcessingException(f"{_MISSING}\n{program.install_line()}\n{elsewhere}")
    if not Path(found).is_file():
        raise QgsProcessingException(f'There is no program "{found}". Correct or clear it in {_WHERE}.')
    return found


def _split(text: str) -> list[str]:
    """Words as a shell splits them, except that the backslashes of Windows paths stay."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""
    try:
        return list(lexer)
    except ValueError:
        raise QgsProcessingException('A quote in "More options" is never closed.') from None
