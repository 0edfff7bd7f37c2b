"""A plain values file, read as Helm reads it."""

from appset_bridge._core.marks import kind_of
from appset_bridge._core.problems import BadInput, Location, Problem
from appset_bridge._core.yaml_read import Document, read_yaml


def read_values(text: str, file: str) -> Document:
    document = only_document(read_yaml(text, file), file)
    if not isinstance(document.data, dict):
        raise BadInput(not_a_map(document))
    return document


def only_document(documents: list[Document], file: str) -> Document:
    """Helm 3 reads a file's first document and Helm 4 merges them all, so only one may count."""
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
