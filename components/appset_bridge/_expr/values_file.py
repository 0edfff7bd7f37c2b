"""A plain values file, read as Helm reads it."""

from contextlib import suppress
from itertools import islice

import yaml

from appset_bridge._core.marks import kind_of
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._core.yaml_read import Document, read_yaml

MAX_CHARACTERS = 16 * 1024 * 1024
MAX_ITEMS = 1_000_000


def read_values(text: str, file: str) -> Document:
    if limit := _exceeded_limit(text):
        cause = f"the values file is over the limit of {limit}"
        fix = "keep bulk data in the chart's own files, or let the workload load it"
        raise BadInput(Problem("too-large", Location(file), cause, fix))
    document = only_document(read_yaml(text, file), file)
    if not isinstance(document.data, dict):
        raise BadInput(not_a_map(document))
    return document


def _exceeded_limit(text: str) -> str | None:
    """The size limit that a text exceeds, if any. It counts parser events, which is cheap."""
    if len(text) > MAX_CHARACTERS:
        return f"{MAX_CHARACTERS >> 20} MiB"
    if text.count("\n") + text.count(",") > MAX_ITEMS // 2:  # else it cannot hold that many
        with suppress(yaml.YAMLError):  # which the reader reports
            nodes = (e for e in yaml.parse(text, yaml.CSafeLoader) if isinstance(e, yaml.NodeEvent))
            if next(islice(nodes, MAX_ITEMS, None), None):
                return f"{MAX_ITEMS:,} keys and values"
    return None


def only_document(documents: list[Document], file: str) -> Document:
    """A values file's one document. Values in a later document are an error.

    Helm 3 reads only the first document and Helm 4 merges them all, so the two would disagree.
    """
    for later in documents[1:]:
        if later.data is not None and later.data != {}:
            cause = "these values are not in the file's first document: Helm 3 would ignore them"
            fix = "remove the --- above, or give each document a file of its own"
            raise BadInput(Problem("values-documents", later.at, cause, fix))
    if not documents or documents[0].data is None:
        return Document({}, Location(file, 1))
    return documents[0]


def not_a_map(document: Document) -> Problem:
    cause = f"a values file must hold a map, but this is {kind_of(document.data)}"
    return Problem("values-type", document.at, cause, "write it as key: value lines")
