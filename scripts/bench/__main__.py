"""Runs the benchmarks."""

import argparse
import importlib

from scripts.process import command_line

BENCHMARKS = (
    "scans",
    "scan_history",
    "discovery",
    "findings",
    "audit",
    "kyverno",
    "admission",
    "admission_mutation",
    "timesync",
    "attestation",
    "fleet",
    "report",
    "report_year",
    "cli",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m scripts.bench", description=__doc__)
    parser.add_argument("only", nargs="?", choices=BENCHMARKS)
    only = parser.parse_args().only
    with command_line():
        for name in [only] if only else BENCHMARKS:
            importlib.import_module(f"scripts.bench.{name}").main()
