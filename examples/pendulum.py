"""Balancing a simulated pole on a cart with a full table of 49 rules.

Run it with ``python examples/pendulum.py``.
"""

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
    sin, cos = np.sin(angle), np.cos(angle)
    push = (force + POLE_MASS * half * rate**2 * sin) / total
    return (GRAVITY * sin - cos * push) / (half * (4 / 3 - POLE_MASS * cos**2 / total))


def simulate(system: mf.FuzzySystem, tilt: float = 20.0, seconds: float = 5.0) -> np.ndarray:
    """Release the pole at `tilt` degrees, and return rows of time, angle in degrees and force."""
    angle, rate, history = np.radians(tilt), 0.0, []
    for step in range(round(seconds / STEP) + 1):
        force = system(angle=np.degrees(angle), rate=np.degrees(rate))["force"]
        history.append((step * STEP, np.degrees(angle), force))
        rate += STEP * angular_acceleration(angle, rate, force)
        angle += STEP * rate
    return np.array(history)


def main() -> None:
    system = controller()
    print(system.check())
    history = simulate(system)
    for time, angle, force in history[:301:25]:
        print(f"{time:4.2f} s   angle {angle:6.2f} degrees   force {force:6.2f} N")
    settled = history[np.abs(history[:, 1]) >= 1, 0].max() + STEP
    print(f"The simulated pole stays within 1 degree from {settled:.2f} s on.")


if __name__ == "__main__":
    main()
