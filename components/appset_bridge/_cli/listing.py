"""Parse the -l option of `apps`, `clusters` and `status`, and list the hub objects it selects."""

from __future__ import annotations

from collections.abc import Iterator

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import Location
from appset_bridge._core.yaml_read import read_yaml
from appset_bridge._deploy.reader import reading
from appset_bridge._project.project import Project
from appset_bridge._selectors.parse import parse_selector
from appset_bridge._selectors.queries import server_queries
from appset_bridge._selectors.selector import Selector

_AT = Location("-l")


def selector_from(text: str | None) -> Selector | None:
    """Parse a selector, given in kubectl's syntax or as a YAML map."""
    if not text:
        return None
    if ":" in text and (text.lstrip().startswith("{") or ": " in text):
        for document in read_yaml(text, _AT.file, ours=True):
            return parse_selector(document.data, document.at)
    return parse_selector(text, _AT)


def selects(selector: Selector | None, manifest: Manifest) -> bool:
    return not selector or selector.matches(manifest["metadata"].get("labels") or {}) is not False


def on_the_hub(
    project: Project, api_version: str, plural: str, selector: Selector | None, always: str = ""
) -> Iterator[Manifest]:
    """List the matching hub objects, with one API query for each alternative of the selector."""
    namespace = project.view(project.namespace()).namespace
    seen: set[str] = set()
    with reading(Location(f"stack {project.config.stack}")):
        for query in server_queries(selector) if selector else [""]:
            for item in namespace.list(
                api_version, plural, ",".join(filter(None, (always, query)))
            ):
                if item["metadata"]["name"] not in seen:
                    seen.add(item["metadata"]["name"])
                    yield item
