"""Runs a hasoc-kit command on a pretend GPU: `PYTHONPATH=tests python -m pretend_cuda T4 train --task A`."""

import sys

from pretend_cuda.gpu import card

if __name__ == "__main__":
    from hasoc_kit.cli import main

    card.reset(sys.argv[1])
    try:
        main(sys.argv[2:], "hasoc-kit")
    finally:
        print(card, file=sys.stderr)
