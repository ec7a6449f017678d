"""How often verification fails a good screen, and passes one whose greys are merged.

python -m benchmarks.validation.grey_steps [CALIBRATIONS]
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from psybooth.experiments.monitor import GREYS
from psybooth.runner.calibration.steps import RUN, greys_to_read, measure_steps, uneven_in_table


def _limited(greys: NDArray) -> NDArray:
    return np.round(16 + greys * 219 / 255)


LINKS: dict[str, Callable[[NDArray], NDArray]] = {
    "good": lambda greys: greys,
    "limited range": _limited,
    "limited, stretched again": lambda greys: np.round((_limited(greys) - 16) * 255 / 219),
    "ramp at 80%": lambda greys: np.round(0.8 * greys),
}


@dataclass(frozen=True)
class Instrument:
    noise: float
    """The SD of a reading, as a share of it. All have 0.02 cd/m² besides."""
    digits: int = 6
    slips: float = 0
    """The share of readings that are typed with an error of up to 10%."""

    def read(self, light: NDArray, rng: np.random.Generator) -> NDArray:
        values = light * rng.normal(1, self.noise, len(light)) + rng.normal(0, 0.02, len(light))
        values *= 1 + (rng.random(len(light)) < self.slips) * rng.uniform(-0.1, 0.1, len(light))
        return np.array([float(f"{value:.{self.digits}g}") for value in values])


INSTRUMENTS = {
    "0.1% noise": Instrument(0.001),
    "0.2% noise": Instrument(0.002),
    "0.2%, typed": Instrument(0.002, digits=3, slips=0.02),
    "0.5%, typed": Instrument(0.005, digits=3, slips=0.02),
    "0.5% noise": Instrument(0.005),
    "1% noise": Instrument(0.01),
}


def screen(link: str, rng: np.random.Generator) -> NDArray:
    """Each grey's luminance, on a panel whose own levels are off by up to 0.1 of a step (SD)."""
    levels = np.abs(GREYS + rng.normal(0, rng.uniform(0, 0.1), 256)) / 255
    panel = rng.uniform(0.05, 1) + rng.uniform(80, 350) * levels ** rng.uniform(1.8, 2.6)
    return panel[LINKS[link](GREYS).astype(int)]


def verify(link: str, instrument: Instrument, rng: np.random.Generator) -> tuple[str, int]:
    """The verdict, and how many passes it took. The monitor drifts by up to 0.3% in each."""
    light, drift = screen(link, rng), rng.uniform(-0.003, 0.003)

    def read(greys: Sequence[int]) -> NDArray:
        gain = 1 + drift * np.linspace(0, 1, len(greys))
        shown = light[greys] * gain
        light[:] *= gain[-1]
        return instrument.read(shown, rng)

    steps = measure_steps(greys_to_read(light, None), read, typed=instrument.slips > 0)
    return steps.verdict, len(steps.readings_cd_m2)


def table_is_refused(link: str, instrument: Instrument, rng: np.random.Generator) -> bool:
    return bool(uneven_in_table(GREYS, instrument.read(screen(link, rng), rng)))


def main(count: int) -> None:
    rng = np.random.default_rng(1)
    print("| screen | instrument | passed | uneven | unclear | mean readings | tables refused |")
    for link in LINKS:
        for name, instrument in INSTRUMENTS.items():
            results = [verify(link, instrument, rng) for _ in range(count)]
            verdicts, passes = zip(*results, strict=True)
            shares = [verdicts.count(each) / count for each in ("even", "uneven", "unclear")]
            tables = np.mean([table_is_refused(link, instrument, rng) for _ in range(count // 10)])
            cells = [*(f"{share:.1%}" for share in shares), f"{RUN * np.mean(passes):.0f}"]
            print(f"| {link} | {name} | {' | '.join(cells)} | {tables:.1%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
