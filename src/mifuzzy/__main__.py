"""`python -m mifuzzy`."""

import sys

from mifuzzy.cli import main

if __name__ == "__main__":
    sys.exit(main())
