"""Write YAML that Helm, Argo CD and PyYAML all read back as the same data."""

from typing import Any

import yaml

from appset_bridge._core.marks import Value
from appset_bridge._core.yaml_scalars import resolve


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: Any, text: str) -> Any:
    style = None
    if "\n" in text:
        style = "|"  # the emitter falls back to quotes where a block cannot hold the text
    elif text[:1] in "+-.0123456789" or resolve(text) is not text:
        style = '"'
    if any(line_break in text for line_break in "\x85\u2028\u2029"):
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def write_yaml(*documents: Value) -> str:
    """Unmarked data as YAML documents, with keys in their given order."""
    return yaml.dump_all(
        documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**31 - 1
    )
