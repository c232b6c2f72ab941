"""Runs the named tests, or all of them, and ends with a count. `run` starts this inside the rig."""

import os
import sys
import unittest
from pathlib import Path


def main() -> int:
    if os.environ.get("HOME") != "/home/dev" or "MODEL_LOG" not in os.environ:
        sys.exit("These tests start real agents. Run them with tests/real-agents/run.")
    loader, names = unittest.defaultTestLoader, sys.argv[1:]
    here = str(Path(__file__).parent)
    suite = loader.loadTestsFromNames(names) if names else loader.discover(here)
    result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(suite)
    broken = [test for test, _ in result.failures + result.errors]
    failed = len({getattr(test, "test_case", test).id() for test in broken})
    print(f"{max(result.testsRun - failed, 0)} passed, {failed} failed")
    return int(failed > 0 or result.testsRun == 0)


if __name__ == "__main__":
    sys.exit(main())
