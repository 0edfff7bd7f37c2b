import os
from contextlib import suppress
from pathlib import Path

from appset_bridge._pulumi.package.host import main

# Older CLIs start a plugin in its own folder. The process that starts it is in the program's.
if Path.cwd().samefile(Path(__file__).parent):
    with suppress(OSError):
        os.chdir(f"/proc/{os.getppid()}/cwd")
main()
