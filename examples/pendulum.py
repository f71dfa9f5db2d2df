"""Balancing a simulated pole on a cart with a full table of 49 rules, and tuning them in the loop.

Run it with ``python examples/pendulum.py``.
"""

import math

import numpy as np

import mifuzzy as mf

CART_MASS, POLE_MASS, POLE_LENGTH, GRAVITY = 1.0, 0.1, 1.0, 9.81  # kg, kg, m, m/s²
MAX_FORCE = 20.0  # N
STEP = 0.01  # s between the controller's decisions

# Negative or positive; big, medium or small; and zero.
TERMS = ["NB", "NM", "NS", "ZE", "PS", "PM", "PB"]
# A row for each term of the angle and a column for each term of its rate.
FORCES = """
NB NB NB NB NM NS ZE
NB NM NM NM NS ZE PS
NB NM NS NS ZE PS PM
NB NM NS ZE PS PM PB
NM NS ZE PS PS PM PB
NS ZE PS PM PM PM PB
ZE PS PM PB PB PB PB
"""


def controller() -> mf.FuzzySystem:
    """Return a system from the tilt (degrees) and its rate (degrees a second) to a force."""
    angle = mf.Variable.evenly_spaced("angle", (-30, 30), TERMS)
    rate = mf.Variable.evenly_spaced("rate", (-150, 150), TERMS)
    force = mf.Variable.evenly_spaced("force", (-MAX_FORCE, MAX_FORCE), TERMS)
    table = [row.split() for row in FORCES.strip().splitlines()]
    rules = mf.rule_table([angle, rate], force, table)
    return mf.FuzzySystem([angle, rate], [force], rules, name="pendulum")


def angular_acceleration(angle: float, rate: float, force: float) -> float:
    """Return it in radians, for a uniform pole on a frictionless cart pushed towards the tilt."""
    total, half = CART_MASS + POLE_MASS, POLE_LENGTH / 2
    sin, cos = math.sin(angle), math.cos(angle)
    push = (force + POLE_MASS * half * rate**2 * sin) / total
    return (GRAVITY * sin - cos * push) / (half * (4 / 3 - POLE_MASS * cos**2 / total))


def simulate(system: mf.FuzzySystem, tilt: float = 20.0, seconds: float = 5.0) -> np.ndarray:
    """Release the pole at `tilt` degrees, and return rows of time, angle in degrees and force."""
    angle, rate, history = math.radians(tilt), 0.0, []
    for step in range(round(seconds / STEP) + 1):
        force = system(angle=math.degrees(angle), rate=math.degrees(rate))["force"]
        history.append((step * STEP, math.degrees(angle), force))
        rate += STEP * angular_acceleration(angle, rate, force)
        angle += STEP * rate
    return np.array(history)


def cost(system: mf.FuzzySystem) -> float:
    """Return the time-weighted absolute error (ITAE) from both sides, and a little for effort."""
    total = 0.0
    for tilt in (20, -20):
        time, angle, force = simulate(system, tilt, seconds=2).T
        total += STEP * (time @ np.abs(angle) + 0.001 * force @ force)
    return total


def settling_time(system: mf.FuzzySystem, tilt: float) -> float:
    """Return the time from which the pole stays within 1 degree."""
    time, angle, _ = simulate(system, tilt).T
    return time[np.abs(angle) >= 1].max() + STEP


def main() -> None:
    written = controller()
    tuned = mf.tune(written, cost=cost, max_evaluations=400)
    print(tuned.check())
    print("The simulated pole's settling times in seconds, from tilts that tuning did not see:")
    for name, system in {"as written": written, "tuned": tuned}.items():
        times = (f"{settling_time(system, tilt):.2f} from {tilt}" for tilt in (-25, -10, 10, 25))
        print(f"{name:>10}: {', '.join(times)} degrees; cost {cost(system):.2f}")


if __name__ == "__main__":
    main()
