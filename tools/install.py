"""Installs the named packages, ``plugins`` or ``current-pulumi``, whose folder it prints.

It runs in the virtual environment, for py-rattler.
"""

import os
import sys

from appset_bridge._sandbox.conda import SetupError, say
from tools.programs import PACKAGES
from tools.provider import build_current_cli, ensure_provider


def main(names: list[str]) -> int:
    try:
        for name in names:
            if name == "plugins":
                ensure_provider()
            elif name == "current-pulumi":
                print(build_current_cli(), flush=True)
            else:
                PACKAGES[name].install()
    except SetupError as error:
        say(f"./dev: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    os._exit(main(sys.argv[1:]))  # py-rattler's threads can crash an interpreter that shuts down
