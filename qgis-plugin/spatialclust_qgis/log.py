"""What the program prints, as QGIS's progress bar, log and errors."""

from __future__ import annotations

import re

from qgis.core import QgsProcessingFeedback

_PROGRESS = re.compile(r"Progress: (\d+)/(\d+) (.*)")


class Log:
    """Sorts the program's lines.

    Attributes
    ----------
    error : list of str
        The lines of its error message, which is the last thing that it prints.
    misunderstood : bool
        Whether it refused the command line itself, as a program older than the plugin would.
    """

    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self.feedback = feedback
        self.error: list[str] = []
        self.misunderstood = False
        self._step = ""

    def add(self, line: str) -> None:
        """Show a line in its place."""
        if self.error or line.startswith("Error: "):
            self.error.append(line.removeprefix("Error: "))
        elif progress := _PROGRESS.fullmatch(line):
            done, total, step = progress.groups()
            if step != self._step:
                self._step = step
                self.feedback.setProgressText(step)
            self.feedback.setProgress(100 * int(done) / int(total))
        elif line.startswith(("Usage: ", "Try 'spatialclust")):
            self.misunderstood = True
        elif line.startswith("- Warning: "):
            self.feedback.pushWarning(line.removeprefix("- "))
        elif "  " in line:  # a row of a table, whose spaces the log would close up
            self.feedback.pushConsoleInfo(line.replace(" ", "\N{NO-BREAK SPACE}"))
        elif line:
            self.feedback.pushInfo(line.removeprefix("- "))
