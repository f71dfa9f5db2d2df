"""ANFIS on Jang's (1993) problem: x(t + 6) of the Mackey-Glass series from four earlier values."""

import numpy as np

import mifuzzy as mf

STEP, DELAY = 0.1, 170  # The delay is 17, in steps.


def mackey_glass():
    """Return 1,000 rows of the simulated series, integrated by Runge and Kutta's method."""

    def slope(now, then):
        return 0.2 * then / (1 + then**10) - 0.1 * now

    x = [0.0] * DELAY + [1.2]
    while len(x) < DELAY + 11_240:
        early, late = x[-DELAY - 1], x[-DELAY]
        a = slope(x[-1], early)
        b = slope(x[-1] + STEP * a / 2, (early + late) / 2)
        c = slope(x[-1] + STEP * b / 2, (early + late) / 2)
        x.append(x[-1] + STEP * (a + 2 * b + 2 * c + slope(x[-1] + STEP * c, late)) / 6)
    series, times = np.array(x[DELAY::10]), np.arange(118, 1118)
    return series[times[:, None] + [-18, -12, -6, 0]], series[times + 6]


def row(n_rules):
    from common import seconds

    X, y = mackey_glass()
    models = [
        mf.NeuroFuzzyRegressor(n_rules, consequent="linear", random_state=seed) for seed in range(5)
    ]
    errors = np.array([model.fit(X[:500], y[:500]).predict(X) - y for model in models])
    train, test = (np.sqrt(np.mean(half**2, axis=1)) for half in np.hsplit(errors, 2))
    return (
        n_rules,
        train.mean(),
        test.mean(),
        test.max(),
        seconds(lambda: models[0].fit(X[:500], y[:500])),
    )


if __name__ == "__main__":
    from common import print_table

    header = ["n_rules", "Training RMSE", "Test RMSE", "Worst of 5 seeds", "Seconds a fit"]
    print_table("Mackey-Glass, 500 rows to fit and 500 to test", header, map(row, ["auto", 16]))
