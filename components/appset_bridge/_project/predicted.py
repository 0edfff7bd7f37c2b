"""A project's predicted Applications, for a team's own tests."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from appset_bridge._core.literal_secrets import concealed
from appset_bridge._core.marks import masked
from appset_bridge._core.problems import BadInput, Problems, arranged
from appset_bridge._fleet.checks import without_ignored
from appset_bridge._guard.checks.findings import check_prediction
from appset_bridge._plan.prediction import predict, unpredicted
from appset_bridge._project.project import Project


def predict_applications(
    directory: str | PathLike[str] = ".",
    stack: str | None = None,
    *,
    states: Mapping[str, str | PathLike[str]] | None = None,
) -> dict[str, dict[str, Any]]:
    """The Applications that a project's fleet file gives, by name, as `appset-bridge apps` prints.

    ``directory`` holds Pulumi.yaml. ``states`` maps the name of a Terraform source, or NAME/MATCH
    in a glob, to a file that is read in place of its state. Sensitive values are masked.

    Bad input raises ``ValueError``. Each warning, and each part that cannot be predicted, is
    issued as a ``UserWarning``.
    """
    try:
        project = Project.open(Path(directory).resolve(), stack)
        project.plans = {name: Path(file) for name, file in (states or {}).items()}
        bundle = project.bundle()
        outcomes = predict(bundle, project.git)
        found = Problems()
        found.add(*bundle.warnings, *check_prediction(bundle, outcomes))
        found.check()
    except BadInput as error:
        raise ValueError(str(error)) from None
    notes = arranged(without_ignored(found.warnings, bundle.settings))
    for note in (*notes, *unpredicted(bundle, outcomes)):
        warnings.warn(str(note), stacklevel=2)
    apps = {name: app for outcome in outcomes.values() for name, app in outcome.apps.items()}
    return {name: masked(concealed(apps[name].manifest)) for name in sorted(apps)}
