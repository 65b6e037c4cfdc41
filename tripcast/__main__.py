import sys

from tripcast.cli import main

sys.exit(main())
