"""The files of a new repository."""

from __future__ import annotations

import re
from importlib import resources
from pathlib import Path

from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._core.yaml_write import write_yaml
from appset_bridge._scaffold.renovate import renovate_config
from appset_bridge._scaffold.requirement import installed_source, requirements_text
from appset_bridge._scaffold.schema import SCHEMA_FILE, schema_text

PROJECT_FILES = ("Pulumi.yaml", "Pulumi.yml", "Pulumi.json")
STACK_DIRECTORY = "stacks"

_STACKS = {"dev": 1, "prod": 2}  # with their replicas
_TAKEN = ("pulumi", "kubernetes")  # their configuration keys would mix with the project's
_CI_FILES = {
    "github": {
        ".github/workflows/appset-bridge.yml": "github-workflow.yml",
        ".github/workflows/appset-bridge-deploy.yml": "github-deploy.yml",
        ".github/workflows/appset-bridge-up.yml": "github-up.yml",
        ".github/workflows/appset-bridge-drift.yml": "github-drift.yml",
        ".github/workflows/appset-bridge-terraform.yml": "github-terraform.yml",
        ".github/actions/appset-bridge-setup/action.yml": "github-setup-action.yml",
        ".github/actions/appset-bridge-comment/action.yml": "github-comment-action.yml",
    },
    "gitlab": {
        ".gitlab-ci.yml": "gitlab-ci.yml",
        ".gitlab/appset-bridge-deploy.yml": "gitlab-deploy.yml",
        ".gitlab/appset-bridge-setup.yml": "gitlab-setup.yml",
    },
}


def project_name(directory: Path, given: str | None) -> str:
    if given is None:
        name = re.sub(r"[^A-Za-z0-9_.-]+", "-", directory.resolve().name)[:100].strip("-.")
        return "fleet" if not name or name.lower() in _TAKEN else name
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,100}", given) or given.lower() in _TAKEN:
        fix = 'use up to 100 letters, digits, "-", "_" and ".", and neither pulumi nor kubernetes'
        raise BadInput(Problem("name", Location("--name"), "this cannot name a project", fix))
    return given


def project_files(name: str) -> dict[str, str]:
    """A Pulumi project that lacks only its fleet file and its stacks."""
    project = {"name": name, "runtime": "python", "stackConfigDir": STACK_DIRECTORY}
    return {
        "Pulumi.yaml": write_yaml(project),
        "__main__.py": "from appset_bridge import Fleet\n\nFleet.from_stack()\n",
        "requirements.txt": requirements_text(installed_source()),
        SCHEMA_FILE: schema_text(),
        ".gitignore": _template("gitignore"),
    }


def sample_files(name: str, ci: str = "github") -> dict[str, str]:
    files = {
        "README.md": f"# {name}\n\n{_template('README.md')}",
        "fleet.yaml": _template("fleet.yaml"),
        "values/podinfo.yaml": _template("podinfo.yaml"),
        "renovate.json": renovate_config(_template("renovate.jsonata")),
        **{path: _template(template) for path, template in _CI_FILES[ci].items()},
    }
    files |= {f"charts/manifests/{path}": text for path, text in manifests_chart_files().items()}
    for stack, replicas in _STACKS.items():
        config = {"config": {f"{name}:vars": {"env": stack, "replicas": replicas}}}
        files[f"{STACK_DIRECTORY}/Pulumi.{stack}.yaml"] = write_yaml(config)
        files[f"sample/{stack}.tfstate"] = _template(f"{stack}.tfstate")
    return files


def manifests_chart_files() -> dict[str, str]:
    """The chart that prints an add-on's `manifests`, by path within the chart."""
    paths = ("Chart.yaml", "templates/objects.yaml")
    return {path: _template(f"manifests-chart/{path}") for path in paths}


def _template(name: str) -> str:
    return (resources.files(__package__) / "files" / name).read_text(encoding="utf-8")
