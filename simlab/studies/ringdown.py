"""The period and the decay of any recorded oscillation, with no model of what made it."""

from typing import NamedTuple

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity

_MOST_SAMPLES = 1 << 17


class Ringdown(NamedTuple):
    period: float
    decay: float  # 1/s: the amplitude goes as exp(−decay·t)
    duration: float  # of the part that was used
    purity: float  # the share of the variance that lies near this period

    def sentence(self, name: str) -> str:
        period = format_quantity(self.period, "s")
        if self.decay * self.duration < 0.03:
            return tr("{name}: period {period}, with no decay to see.", name=name, period=period)
        return tr(
            "{name}: period {period}; the amplitude falls by a factor of e in {time}.",
            name=name,
            period=period,
            time=format_quantity(1 / self.decay, "s", 3),
        )


def ringdown(t: Array, values: Array) -> Ringdown | None:
    """From the phase and the envelope about the spectrum's peak. None if it does not oscillate."""
    known = np.isfinite(values)
    if known.sum() < 16:
        return None
    t, values = t[known] - t[known][0], values[known]
    even = np.linspace(0, t[-1], count := min(len(t), _MOST_SAMPLES))
    y = np.interp(even, t, values)
    y -= np.polyval(np.polyfit(even, y, 1), even)
    if not y.std() > 1e-9 * np.abs(values).max():
        return None
    size = 1 << (4 * count).bit_length()
    spectrum, frequencies = np.fft.rfft(y, size), np.fft.rfftfreq(size, even[1])
    power = np.abs(spectrum) ** 2
    peak = frequencies[power.argmax()]
    if peak * t[-1] < 2.5 or peak > 0.6 * frequencies[-1]:
        return None
    band = np.exp(-((2 * (frequencies / peak - 1)) ** 4))
    purity = float((power * band**2).sum() / power.sum())
    analytic = np.fft.ifft(spectrum * band, size)[:count]
    envelope, edge = np.abs(analytic), min(1.5 / peak, t[-1] / 4)
    # From the largest swing on: before it, the hand may still have held it.
    inside = (even > edge) & (even < t[-1] - edge)
    first = np.argmax(inside & (envelope > 0.8 * envelope[inside].max()))
    faded = np.flatnonzero((envelope[first:] < 0.1 * envelope[first]) | ~inside[first:])
    part = slice(first, first + faded[0])
    if purity < 0.55 or faded[0] * even[1] * peak < 1:
        return None
    times, weights = even[part], envelope[part]
    rate = np.polyfit(times, np.unwrap(np.angle(analytic[part])), 1, w=weights)[0]
    decay = -np.polyfit(times, np.log(weights), 1, w=weights)[0]
    return Ringdown(float(2 * np.pi / rate), float(decay), float(np.ptp(times)), purity)
