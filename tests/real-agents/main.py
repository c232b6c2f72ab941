"""Runs the named tests, or all of them, with a line for each. `run` starts this inside the rig.

With --list it runs nothing, and prints their names: a line for each class, the largest first.
"""

import itertools
import os
import sys
import time
import unittest
from collections.abc import Iterator
from pathlib import Path


def flattened(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for item in suite:
        yield from flattened(item) if isinstance(item, unittest.TestSuite) else [item]


def passes(test: unittest.TestCase) -> bool:
    result, start = unittest.TestResult(), time.monotonic()
    test.run(result)
    faults = result.failures + result.errors + result.skipped
    line = f"{'FAILED' if faults else 'passed'} {time.monotonic() - start:4.0f} s  {test.id()}\n"
    # In one piece, since another rig writes to the same place.
    sys.stdout.write(line + "".join(f"{part}\n{trace}\n" for part, trace in faults))
    sys.stdout.flush()
    return not faults


def main() -> int:
    if os.environ.get("HOME") != "/home/dev" or "MODEL_LOG" not in os.environ:
        sys.exit("These tests start real agents. Run them with tests/real-agents/run.")
    loader, names = unittest.defaultTestLoader, [it for it in sys.argv[1:] if it != "--list"]
    here = str(Path(__file__).parent)
    tests = list(flattened(loader.loadTestsFromNames(names) if names else loader.discover(here)))
    if loader.errors or not tests:
        sys.exit("\n".join(map(str, loader.errors)) or "There is no such test.")
    if "--list" not in sys.argv:
        return int([passes(test) for test in tests].count(False) > 0)
    classes = [[test.id() for test in group] for _, group in itertools.groupby(tests, type)]
    for ids in sorted(classes, key=len, reverse=True):
        print(*ids)
    return 0


if __name__ == "__main__":
    sys.exit(main())
