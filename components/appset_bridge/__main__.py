import sys

from appset_bridge._cli.main import main

sys.exit(main())
