"""The user's cache folder. ``./dev`` imports this before any package is installed."""

import os
from pathlib import Path


def cache_directory() -> Path:
    if chosen := os.environ.get("APPSET_BRIDGE_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "appset-bridge"
