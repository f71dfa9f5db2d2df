import numpy as np

from mifuzzy.datasets import make_radar_alarms


def test_the_counts_are_the_papers():
    alarms = make_radar_alarms(random_state=0)
    bags, y = alarms
    assert (alarms.kinds == "high-metal mine").sum() == 319
    assert (alarms.kinds == "low-metal mine").sum() == 422
    assert y.sum() == 741
    assert set(bags.sizes) == {15}
    assert bags.n_features == 4


def test_an_alarm_is_a_mine_exactly_when_a_few_of_its_depths_are():
    alarms = make_radar_alarms(random_state=1)
    depths = alarms.instance_labels.reshape(-1, 15).sum(axis=1)
    assert np.array_equal(depths > 0, alarms.y == 1)
    assert depths.max() <= 4


def test_the_echoes_follow_the_physical_story():
    alarms = make_radar_alarms(random_state=2)
    depths = alarms.bags.instances.reshape(-1, 15, 4)
    peaks = depths[np.arange(len(depths)), depths[:, :, :2].sum(axis=2).argmax(axis=1)]
    typical = {kind: np.median(peaks[alarms.kinds == kind], axis=0) for kind in set(alarms.kinds)}
    assert (typical["high-metal mine"] > typical["low-metal mine"]).all()
    assert typical["scrap metal"][2] < typical["low-metal mine"][2] < typical["soil layer"][2]
    assert typical["root across the track"][0] > 2 * typical["root across the track"][1]
