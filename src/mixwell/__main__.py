"""`python -m mixwell`."""

import sys

from _mixwell_launcher import main

if __name__ == "__main__":
    sys.exit(main())
