"""Record what a version deploys, for the tests that later versions can upgrade it.

Run `./dev run python -m tools.stored_stack` at each release. It needs the tests' syncing hub, so
the work is done under pytest, by tests/real/compatibility/store_stack.py.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from appset_bridge import __version__
from tools.python import ROOT, call

FOLDER = ROOT / "tests" / "real" / "compatibility"
FILE_VARIABLE = "STORED_STACK_FILE"
CODE_VARIABLE = "STORED_STACK_CODE"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="HEAD", help="whose package deploys the stack")
    parser.add_argument("--name", default=__version__, help="the version in the file's name")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as code:
        archive = Path(code, "package.tar")
        call("git", "archive", "--output", archive, arguments.commit, "components", cwd=ROOT)
        call("tar", "-xf", archive, cwd=Path(code))
        file = FOLDER / f"stack-{arguments.name}.json.xz"
        env = os.environ | {FILE_VARIABLE: str(file), CODE_VARIABLE: code}
        command = ["pytest", str(FOLDER / "store_stack.py")]
        return subprocess.run(command, cwd=ROOT, env=env, timeout=1800).returncode


if __name__ == "__main__":
    raise SystemExit(main())
