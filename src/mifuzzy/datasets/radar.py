"""Simulated ground-penetrating radar alarms, standing in for data that is not public.

A vehicle's radar raises an alarm at a spot, and the echo under it is cut into 15 overlapping depth
windows. A compact buried object draws a hyperbola both along the track and across it. Two edge
detectors rate those hyperbolas in each window, and the echo's width is measured both ways.

- An anti-tank mine is a disc about 30 cm wide, so it shows in both directions at a middling width.
  Metal echoes strongly and rings on for a few windows; plastic echoes faintly.
- Scrap metal and stones show in both directions too, but are narrow. A boulder is mine-sized.
- A root or a pipe shows in the one direction that crosses it, and is wide in the other.
- A soil layer is wide both ways, and draws hardly any hyperbola.
- Echoes fade with depth, faster in wet soil. The ground's own echo leaks into the top windows.
  A pass beside the object weakens its cross-track hyperbola. A faint echo's width is mostly noise.
- Any alarm, mine or not, may have one more piece of clutter at another depth.

The numbers are plausible rather than measured.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.datasets.simulated import SimulatedBags, require_at_least

N_DEPTHS = 15
FEATURES = ("down_track", "cross_track", "down_track_width", "cross_track_width")


class _Kind(NamedTuple):
    """Typical values for a kind of object. Pairs are down-track, then cross-track."""

    name: str
    echo: float  # At the surface, in units of the detectors' noise.
    hyperbola: tuple[float, float]  # The share of the echo that an edge detector responds to.
    width: tuple[float, float]  # In centimetres.
    variety: float  # The deviation of the log of the width between objects.
    extent: float  # The deviation of the echo over depth, in windows.
    deepest: float
    clutter_share: float


_KINDS = (
    _Kind("high-metal mine", 9.0, (1.0, 1.0), (42, 40), 0.12, 1.3, 9, 0.0),
    _Kind("low-metal mine", 5.0, (1.0, 1.0), (30, 29), 0.14, 0.9, 9, 0.0),
    _Kind("scrap metal", 6.0, (0.9, 0.9), (13, 13), 0.30, 0.9, 6, 0.20),
    _Kind("stone", 3.5, (0.8, 0.8), (17, 17), 0.30, 0.8, 14, 0.25),
    _Kind("boulder", 3.5, (0.8, 0.8), (34, 34), 0.30, 1.1, 14, 0.08),
    _Kind("root across the track", 6.0, (1.0, 0.2), (24, 75), 0.25, 0.9, 12, 0.17),
    _Kind("root along the track", 6.0, (0.2, 1.0), (75, 24), 0.25, 0.9, 12, 0.15),
    _Kind("soil layer", 6.0, (0.3, 0.3), (80, 80), 0.25, 1.2, 14, 0.15),
)
_COLUMNS = _Kind(*map(np.array, zip(*_KINDS, strict=True)))  # type: ignore[arg-type]
_N_SITES = 8
_FADING = (0.03, 0.09)  # Per window, in the driest and the wettest site.
_EXTRA_CLUTTER = 0.35


@dataclass(frozen=True, eq=False)
class RadarAlarms(SimulatedBags):
    """Simulated radar alarms with the truth behind them. It unpacks as ``bags, y``.

    Attributes
    ----------
    kinds : array of shape (n_bags,)
        What raised each alarm, such as "low-metal mine" or "stone".
    sites : array of shape (n_bags,)
        The site, from 0 (dry) to 7 (wet), for use as `groups`.
    """

    kinds: NDArray[np.str_]
    sites: NDArray[np.int64]


def make_radar_alarms(
    *,
    n_high_metal: int = 319,
    n_low_metal: int = 422,
    n_clutter: int = 1000,
    random_state: int | Generator | None = None,
) -> RadarAlarms:
    """Simulate landmine alarms in the form of Khalifa and Frigui's section 5.2.

    Each alarm is a bag of 15 depths. Each depth has two detector confidences from 0 to 1
    (`down_track`, `cross_track`) and two signature widths in centimetres. A depth's instance
    label is 1 where a mine's echo is at least half of its peak.

    Parameters
    ----------
    n_high_metal, n_low_metal, n_clutter : int
        The numbers of alarms raised by each kind of mine, and by anything else.
    random_state : int, Generator or None

    Returns
    -------
    RadarAlarms
        It unpacks as ``bags, y``, and also holds `instance_labels`, `kinds` and `sites`.

    Examples
    --------
    >>> from mifuzzy.datasets import make_radar_alarms
    >>> bags, y = make_radar_alarms(n_clutter=100)
    >>> bags[0].shape
    (15, 4)
    """
    require_at_least(0, n_high_metal=n_high_metal, n_low_metal=n_low_metal, n_clutter=n_clutter)
    n_alarms = n_high_metal + n_low_metal + n_clutter
    require_at_least(1, **{"The number of alarms": n_alarms})
    random = np.random.default_rng(random_state)
    mines = np.repeat([0, 1], [n_high_metal, n_low_metal])
    kinds = random.permutation(np.concatenate([mines, _clutter(random, n_clutter)]))
    sites = random.integers(_N_SITES, size=n_alarms)
    fading = np.linspace(*_FADING, _N_SITES)[sites]

    main = _echoes(random, kinds, fading, present=np.ones(n_alarms, dtype=bool))
    extra = _echoes(
        random, _clutter(random, n_alarms), fading, present=random.random(n_alarms) < _EXTRA_CLUTTER
    )
    is_mine = kinds < 2
    at_mine = is_mine[:, None] & (main.strength >= main.strength.max(axis=1, keepdims=True) / 2)
    bags = Bags(
        _measure(random, main, extra).reshape(-1, len(FEATURES)),
        np.arange(n_alarms + 1) * N_DEPTHS,
        feature_names=FEATURES,
        bag_column="alarm",
        label_column="mine",
    )
    labels = (is_mine.astype(np.int64), at_mine.ravel().astype(np.int64))
    return RadarAlarms(bags, *labels, np.asarray(_COLUMNS.name)[kinds], sites)


class _Echoes(NamedTuple):
    strength: NDArray  # (n_alarms, n_depths)
    edges: NDArray  # (n_alarms, n_depths, 2)
    width: NDArray  # (n_alarms, 1, 2)


def _clutter(random: Generator, count: int) -> NDArray[np.int64]:
    return random.choice(len(_KINDS), count, p=_COLUMNS.clutter_share)


def _echoes(random: Generator, kinds: NDArray, fading: NDArray, present: NDArray) -> _Echoes:
    """Bury one object under each alarm."""
    count = len(kinds)
    echo, hyperbola, width, variety, extent, deepest = (
        np.asarray(column)[kinds] for column in _COLUMNS[1:7]
    )
    depth = random.uniform(1, deepest)
    peak = present * echo * random.lognormal(0, 0.25, count) * np.exp(-fading * depth)
    offsets = (np.arange(N_DEPTHS) - depth[:, None]) / extent[:, None]
    strength = peak[:, None] * np.exp(-0.5 * offsets**2)
    passing = np.column_stack([np.ones(count), random.uniform(0.65, 1, count)])
    size = random.lognormal(0, variety)[:, None] * random.lognormal(0, 0.08, (count, 2))
    edges = strength[:, :, None] * (hyperbola * passing)[:, None]
    return _Echoes(strength, edges, (width * size)[:, None])


def _measure(random: Generator, *objects: _Echoes) -> NDArray[np.float64]:
    """Return the four features of every depth of every alarm."""
    shape = objects[0].edges.shape
    ground = random.exponential(1.0, (shape[0], 1, 1)) * np.exp(-np.arange(N_DEPTHS))[:, None]
    noise = 0.5 * random.normal(size=(*shape[:2], 1)) + 0.5 * random.normal(size=shape)
    response = sum(echoes.edges for echoes in objects) + ground + noise
    confidence = 1 / (1 + np.exp(2.5 - response))

    # The measured width is that of whatever carries the energy: an object, or the noise.
    energies = [echoes.strength[:, :, None] ** 2 for echoes in objects]
    weighted = sum(energy * echoes.width for energy, echoes in zip(energies, objects, strict=True))
    width = (weighted + random.lognormal(np.log(15), 0.6, shape)) / (sum(energies) + 1)
    width *= random.lognormal(0, 0.1, shape)
    return np.concatenate([confidence.round(4), width.round(1)], axis=2)
