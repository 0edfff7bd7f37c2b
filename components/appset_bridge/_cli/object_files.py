"""Write each cluster's objects to a directory, in place of the files of an earlier run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._project.progress import counting

_MARKER = ".appset-bridge-objects"  # the directory is ours, so its files may be replaced
_AT = Location("--manifests")


def check_directory(directory: Path) -> None:
    """Refuse a directory that holds anyone else's files."""
    try:
        if not directory.exists() or (directory / _MARKER).is_file():
            return
        if not any(directory.iterdir()):
            return
    except OSError as error:
        raise _unwritable(directory, error) from None
    cause = f"{directory} holds files that this command did not write"
    raise BadInput(Problem("file", _AT, cause, "name a new or empty directory"))


def write_objects(
    directory: Path, files: Mapping[tuple[str, str], Callable[[], Iterable[Manifest]]]
) -> None:
    """``files`` gives the masked objects for each cluster and file name."""
    paths = {Path(_safe(cluster), f"{_safe(name)}.yaml"): f for (cluster, name), f in files.items()}
    try:
        directory.mkdir(parents=True, exist_ok=True)
        marker = directory / _MARKER
        earlier = set(marker.read_text("utf-8").split() if marker.is_file() else ())
        for path in directory.glob("*/*.yaml"):
            if path.relative_to(directory).as_posix() in earlier:
                path.unlink()
                with suppress(OSError):  # it has more files
                    path.parent.rmdir()
        marker.write_text("".join(f"{path.as_posix()}\n" for path in sorted(paths)), "utf-8")
        for path, objects in counting(paths.items(), "Files written", len(paths)):
            (directory / path.parent).mkdir(exist_ok=True)
            text = "".join(write_yaml(each, separator=True) for each in objects())
            (directory / path).write_text(text, "utf-8", errors="backslashreplace")
    except OSError as error:
        raise _unwritable(directory, error) from None


def _safe(name: str) -> str:
    """A cluster's name may be a URL, or anything else."""
    quoted = quote(name, safe="") or "%00"
    return f"%2E{quoted[1:]}" if quoted.startswith(".") else quoted


def _unwritable(directory: Path, error: OSError) -> BadInput:
    cause = f"{directory} cannot be written: {error.strerror}"
    return BadInput(Problem("file", _AT, cause, "name another directory"))
