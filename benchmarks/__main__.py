"""`python -m benchmarks [TOPIC...]` prints one Markdown table per topic."""

from __future__ import annotations

import argparse
import importlib

from .measure import Cost, Row

TOPICS = (
    *("mlds", "mlcm", "psychometric", "indecision", "sdt", "answers"),
    *("commands", "simulate", "studies", "session", "frames", "startup"),
)


def _cost(cost: Cost | None) -> str:
    if cost is None:
        return ""
    time = f"{cost.seconds:.3g} s" if cost.seconds >= 1 else f"{cost.seconds * 1e3:.3g} ms"
    return time if cost.peak_mb is None else f"{time}, {cost.peak_mb:.0f} MB"


def _line(row: Row) -> str:
    ratio = target = ""
    if row.peer:
        times = row.peer.seconds / row.ours.seconds
        ratio = f"{times:.0f}" if times >= 100 else f"{times:.3g}"
        if row.target:
            target = f"{row.target:.3g}, {'met' if times >= row.target else 'MISSED'}"
    cells = row.feature, row.interface, row.size, _cost(row.ours), row.peer_name, _cost(row.peer)
    return "| " + " | ".join([*cells, ratio, target]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; default all")
    for topic in parser.parse_args().topics or TOPICS:
        print(f"\n## {topic}\n")
        print("| feature | interface | input | psybooth | peer | its cost | peer ÷ ours | target |")
        print("| --- " * 8 + "|")
        for row in importlib.import_module(f".{topic}", __package__).rows():
            print(_line(row), flush=True)


if __name__ == "__main__":
    main()
