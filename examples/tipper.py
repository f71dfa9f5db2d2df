"""The restaurant tipper: three rules, written by hand.

Run it with ``python examples/tipper.py``.
"""

import mifuzzy as mf

RULES = """
if service is poor or food is rancid then tip is cheap
if service is good then tip is average
if service is excellent or food is delicious then tip is generous
"""


def tipper() -> mf.FuzzySystem:
    """Return a system from service and food, each marked out of 10, to a tip in per cent."""
    service = {
        "poor": mf.Gaussian(0, 1.5),
        "good": mf.Gaussian(5, 1.5),
        "excellent": mf.Gaussian(10, 1.5),
    }
    food = {"rancid": mf.Trapezoid(0, 0, 1, 3), "delicious": mf.Trapezoid(7, 9, 10, 10)}
    tip = {
        "cheap": mf.Triangle(0, 5, 10),
        "average": mf.Triangle(10, 15, 20),
        "generous": mf.Triangle(20, 25, 30),
    }
    inputs = [mf.Variable("service", service, (0, 10)), mf.Variable("food", food, (0, 10))]
    return mf.FuzzySystem(inputs, [mf.Variable("tip", tip, (0, 30))], RULES, name="tipper")


def main() -> None:
    system = tipper()
    print(system, system.check(), sep="\n\n", end="\n\n")
    as_matlab = system.replace(resolution=101)
    for service, food in [(2, 1), (4, 5), (7, 8)]:
        exact, sampled = (one(service=service, food=food)["tip"] for one in (system, as_matlab))
        print(f"service {service}, food {food}: tip {exact:.4f} (on 101 samples: {sampled:.4f})")


if __name__ == "__main__":
    main()
