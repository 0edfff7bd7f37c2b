"""The files of a new repository."""

from __future__ import annotations

import re
from importlib import resources
from pathlib import Path

from jinja2 import Environment, StrictUndefined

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
        ".github/workflows/appset-bridge-incident.yml": "github-incident.yml",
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
# The files are full of ${{ }}, so their own variants are written as "#% if" lines and <%= %>.
_VARIANTS = Environment(
    line_statement_prefix="#%",
    variable_start_string="<%=",
    variable_end_string="%>",
    keep_trailing_newline=True,
    undefined=StrictUndefined,
)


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


def sample_files(name: str, ci: str = "github", *, python: bool = False) -> dict[str, str]:
    """With ``python``, the clusters come from the program, and not from Terraform's state."""
    workflows = {
        path: variant(template, python=python)
        for path, template in _CI_FILES[ci].items()
        if not (python and "terraform" in template)
    }
    files = {
        "README.md": f"# {name}\n\n{variant('README.md', python=python)}",
        "fleet.yaml": variant("fleet.yaml", python=python),
        "values/podinfo.yaml": _template("podinfo.yaml"),
        "renovate.json": renovate_config(_template("renovate.jsonata")),
        **workflows,
    }
    files |= {f"charts/manifests/{path}": text for path, text in manifests_chart_files().items()}
    for stack, replicas in _STACKS.items():
        config = {"config": {f"{name}:vars": {"env": stack, "replicas": replicas}}}
        files[f"{STACK_DIRECTORY}/Pulumi.{stack}.yaml"] = write_yaml(config)
    if python:
        return files | {"__main__.py": _template("python-main.py.txt")}
    return files | {f"sample/{stack}.tfstate": _template(f"{stack}.tfstate") for stack in _STACKS}


def variant(name: str, *, python: bool) -> str:
    """A file's text for a project that reads Terraform's state, or for a Python one."""
    template = _VARIANTS.from_string(_template(name))
    return template.render(python=python, program=" --program" if python else "")


def manifests_chart_files() -> dict[str, str]:
    """The chart that prints an add-on's `manifests`, by path within the chart."""
    paths = ("Chart.yaml", "templates/objects.yaml")
    return {path: _template(f"manifests-chart/{path}") for path in paths}


def _template(name: str) -> str:
    return (resources.files(__package__) / "files" / name).read_text(encoding="utf-8")
