"""`python -m mixwell`."""

import sys

from mixwell._cli import main

if __name__ == "__main__":
    sys.exit(main())
