import sys

from evalfence.cli import main

sys.exit(main())
