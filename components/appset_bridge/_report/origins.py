"""A value's chain of origins, as text and as data. Neither holds any value."""

from __future__ import annotations

from appset_bridge._core.marks import Manifest
from appset_bridge._core.problems import Location, dotted
from appset_bridge._fleet.explain import Origin


def place_data(at: Location | None) -> Manifest:
    return {"file": at.file, "line": at.line} if at else {}


def origin_data(origin: Origin) -> Manifest:
    reads = [{"name": dotted(read.name), **origin_data(read)} for read in origin.reads]
    return {**place_data(origin.at), "from": reads}


def trail_of(origin: Origin, *, named: bool = False) -> str:
    """Describe a value's chain of origins.

    An example is ``a.yaml:3 <- cluster.info.x (fleet.yaml:9) <- sources.eks.outputs.x``.
    """
    text = str(origin.at)
    if named:
        text = dotted(origin.name) + (f" ({origin.at})" if origin.at else "")
    reads = [trail_of(read, named=True) for read in origin.reads]
    if len(reads) > 1:
        return f"{text} <- [{', '.join(reads)}]"
    return " <- ".join([text, *reads])
