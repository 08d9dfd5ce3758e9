"""Finding the spatialclust program, saying how to install it, and running it. Nothing here needs QGIS."""

from __future__ import annotations

import os
import queue
import shlex
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

# These would make the program load QGIS's Python, libraries and CRS database in place of its own.
_QGIS_SETTINGS = ("PYTHON", "__PYVENV", "PROJ_", "GDAL_", "OGR_", "CPL_", "GEOTIFF_", "QT_", "LD_LIBRARY", "DYLD_")
# QGIS's PATH has none of the user's folders on Windows, or when it is started from macOS's Dock.
_USUAL_FOLDERS = ("~/.local/bin", "/opt/homebrew/bin", "/usr/local/bin")
# Each installs uv, and starts it by its path, since the shell's PATH does not have it yet.
_GET_UV = "curl -LsSf https://astral.sh/uv/install.sh | sh && ~/.local/bin/uv"
_GET_UV_ON_WINDOWS = (
    r'powershell -ExecutionPolicy ByPass -c "irm https://astral.sh/uv/install.ps1 | iex"; & "$HOME\.local\bin\uv"'
)
_PYTHONS = ">=3.11,<3.14"  # uv would fetch the newest, which compiled libraries are months behind
_GRACE = 3.0  # seconds for a cancelled program to remove its unfinished files
_HEARTBEAT = 0.05  # seconds between looks at the Cancel button


def find(name: str) -> str | None:
    """A program where uv, pipx and Homebrew put theirs, or else on the PATH. Never one in the working folder."""
    file = f"{name}.exe" if sys.platform == "win32" else name
    paths = (Path(folder, file).expanduser() for folder in [*_USUAL_FOLDERS, *os.get_exec_path()])
    return next((str(path) for path in paths if path.is_absolute() and shutil.which(str(path))), None)


def install_line(platform: str = sys.platform) -> str:
    """The line that installs the plugin's own copy of the program, in PowerShell or a POSIX shell.

    It uses uv, which brings a Python where the computer has none, and fetches uv first if need be.
    """
    folder = Path(__file__).resolve().parent
    package = str(max(folder.glob("spatialclust-*.whl"), default=folder.parents[1]))  # or else the clone
    uv = find("uv")
    if platform == "win32":
        start = f"& {_powershell_quoted(uv)}" if uv else _GET_UV_ON_WINDOWS
        return f"{start} tool install --reinstall --python '{_PYTHONS}' {_powershell_quoted(package)}"
    start = shlex.quote(uv) if uv else _GET_UV
    return f"{start} tool install --reinstall --python '{_PYTHONS}' {shlex.quote(package)}"


def _powershell_quoted(text: str) -> str:
    return "'" + text.replace("'", "''").replace("’", "’’") + "'"


def environment(inherited: Mapping[str, str]) -> dict[str, str]:
    """QGIS's environment without its own settings, asking for UTF-8 and for progress as lines."""
    kept = {name: value for name, value in inherited.items() if not name.upper().startswith(_QGIS_SETTINGS)}
    return {**kept, "PYTHONIOENCODING": "utf-8", "SPATIALCLUST_PROGRESS": "1"}


def run(command: Sequence[str], on_line: Callable[[str], None], cancelled: Callable[[], bool]) -> int:
    """Run a command with no shell, pass on each line that it prints, and return its exit code."""
    lines: queue.Queue[str | None] = queue.Queue()
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment(os.environ),
        encoding="utf-8",
        errors="replace",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as process:
        # Reading blocks while the program is silent, and Cancel must work then too.
        reader = threading.Thread(target=_read, args=(process, lines), daemon=True)
        reader.start()
        try:
            while not cancelled():
                with suppress(queue.Empty):
                    line = lines.get(timeout=_HEARTBEAT)
                    if line is None:
                        return process.wait()
                    on_line(line)
        finally:
            _stop(process)
            reader.join()
    return process.returncode


def _read(process: subprocess.Popen[str], lines: queue.Queue[str | None]) -> None:
    for line in process.stdout or ():
        lines.put(line.rstrip("\n"))
    lines.put(None)


def _stop(process: subprocess.Popen[str]) -> None:
    process.terminate()
    try:
        process.wait(_GRACE)
    except subprocess.TimeoutExpired:
        process.kill()
