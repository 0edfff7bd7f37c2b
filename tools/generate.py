"""`./dev generate`: write every file that is derived from the source."""

import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tools.code_index import codes_module
from tools.engine_fields import fields_module
from tools.manual import filled_page, pages_with_blocks
from tools.python import ROOT
from tools.typed_inputs import inputs_module

_INPUTS = ROOT / "components/appset_bridge/inputs.py"
_FIELDS = ROOT / "components/appset_bridge/_engine/fields.py"


def _formatted(path: Path, source: str) -> str:
    command = ["ruff", "format", f"--stdin-filename={path}"]
    return subprocess.check_output(command, input=source, encoding="utf-8", timeout=120)


def _package_schema() -> str:
    from appset_bridge._pulumi.package.schema import package_schema  # it imports inputs.py

    return json.dumps(package_schema(), indent=2, ensure_ascii=False) + "\n"


GENERATED: dict[Path, Callable[[], str]] = {
    _INPUTS: lambda: _formatted(_INPUTS, inputs_module()),
    _FIELDS: lambda: _formatted(_FIELDS, fields_module()),
    ROOT / "schema.json": _package_schema,
    ROOT / "components/appset_bridge/_core/codes.py": codes_module,
    **{page: partial(filled_page, page) for page in pages_with_blocks()},
}

if __name__ == "__main__":
    for path, content in GENERATED.items():
        path.write_text(content(), "utf-8")
        print(f"Wrote {path.relative_to(ROOT)}")
