"""Installs the named packages, or ``plugins``. Runs in the virtual environment, for py-rattler."""

import os
import sys

from appset_bridge._sandbox.conda import SetupError, say
from tools.programs import PACKAGES
from tools.provider import ensure_provider


def main(names: list[str]) -> int:
    try:
        for name in names:
            if name == "plugins":
                ensure_provider()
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
