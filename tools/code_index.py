"""The two lists of error and warning codes: the manual's index, and `_core/codes.py`."""

import textwrap
from collections import Counter
from collections.abc import Iterable
from functools import cache

from tools.problem_codes import Code, find_codes

_GENERAL = "[Files, keys and clusters](fleet-file.md)"
_SOURCES = "[Sources](sources.md)"

# Each heading of the index, with how the paths of the files that raise its codes start.
# The longest match counts.
_TOPICS = {
    _GENERAL: "",
    "[Expressions](expressions.md)": "_expr",
    _SOURCES: "_sources _terraform _fleet/spec/source _pulumi/components/terraform",
    "[Add-ons](addons.md) and [values](values.md)": (
        "_fleet/addons _fleet/kinds _fleet/misread _fleet/spec/addon _fleet/spec/external"
        " _fleet/spec/manifest _plan/source_paths _expr/values_file"
    ),
    "[Selectors](selectors.md)": "_selectors _appsets",
    "[Prediction](prediction.md)": "_engine _fleet/objects/external _cli/generate _cli/manifest",
    "[Rollouts](../rollouts.md)": (
        "_rollout _fleet/rollouts _fleet/spec/rollout _fleet/spec/verify _fleet/spec/notify"
        " _plan/hold _plan/hub_entries"
    ),
    "[The guard](../guard.md)": "_guard _plan _deploy _ledger _pulumi/deploy _project/commits",
    "[Checks](checks.md)": (
        "_guard/checks _guard/objects _fleet/checks _fleet/clusters/logins _engine/missing"
        " _render/dry_run"
    ),
    "[Terraform plans](terraform-plans.md)": "_guard/terraform _guard/allow_replace",
    "[Rendering](rendering.md)": "_render",
    "[The command](commands.md) and [Pulumi](python.md)": "_cli _project _pulumi _sources/chart",
    "[Import](../how-to/adopt-a-hub.md) and [convert](convert.md)": "_scaffold",
}

# The codes whose files would mislead about their topic.
_PLACED = {
    **dict.fromkeys(("base64", "conflict", "missing-key", "namespace", "version"), _GENERAL),
    **dict.fromkeys(("source-unreachable", "unknown-output", "unknown-source"), _SOURCES),
}

_MODULE = '''\
"""The code of every error and warning, against which `ignoreWarnings` is checked.

`./dev generate` writes this file and docs/reference/codes.md from the code that raises them.
"""

# Some of these are errors in other cases, which `ignoreWarnings` does not silence.
_WARNINGS = """
{warnings}
"""

_ERRORS_ONLY = """
{errors}
"""

WARNING_CODES = frozenset(_WARNINGS.split())
ERROR_ONLY_CODES = frozenset(_ERRORS_ONLY.split())
'''

_KINDS = {"Errors": {"error"}, "Warnings": {"warning"}, "Either": {"error", "warning"}}


@cache
def _codes() -> list[tuple[str, Code]]:
    return sorted(find_codes().items())


def codes_module() -> str:
    warnings = [name for name, code in _codes() if "warning" in code.severities]
    errors = [name for name, code in _codes() if "warning" not in code.severities]
    return _MODULE.format(warnings=_wrapped(warnings), errors=_wrapped(errors))


def code_index() -> str:
    lines = []
    for topic in _TOPICS:
        lines += ["", f"## {topic}", ""]
        codes = [(name, code) for name, code in _codes() if _topic(name, code) == topic]
        for kind, severities in _KINDS.items():
            if names := [f"`{name}`" for name, code in codes if code.severities == severities]:
                lines.append(f"- {kind}: {', '.join(names)}")
    return "\n".join(lines) + "\n"


def _topic(name: str, code: Code) -> str:
    """The topic that raises the code most often, unless it is raised all over the package."""
    if name in _PLACED:
        return _PLACED[name]
    topics = Counter(_topic_of_file(file) for file in code.files)
    return topics.most_common(1)[0][0] if 0 < len(topics) <= 3 else _GENERAL


def _topic_of_file(file: str) -> str:
    starts = {start: topic for topic, listed in _TOPICS.items() for start in listed.split(" ")}
    return starts[max(filter(file.startswith, starts), key=len)]


def _wrapped(words: Iterable[str]) -> str:
    indent = " " * 4
    return textwrap.fill(
        " ".join(words),
        100,
        initial_indent=indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )
