import os
import socket

import joblib
import numpy as np
import psutil
import pytest
from large_bags import on_disk, shifted_bags, thin_small_bags
from numpy.testing import assert_array_equal

import mifuzzy as mf
from mifuzzy.cli import main
from mifuzzy.distributed import cluster
from mifuzzy.files.bag_files import RawRows
from mifuzzy.learning.progress import reporting

distributed = pytest.importorskip("distributed")

LOCAL = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}


@pytest.fixture(scope="module")
def address():
    with distributed.LocalCluster(n_workers=2, processes=True, silence_logs=50, **LOCAL) as local:
        yield local.scheduler_address


@pytest.fixture
def slides(tmp_path, monkeypatch):
    thin_small_bags(monkeypatch)
    bags, y, _ = shifted_bags(size=1000)
    return on_disk(bags, tmp_path / "bags"), y


@pytest.mark.parametrize("learner", [mf.MIMamdaniClassifier, mf.NeuroFuzzyClassifier, mf.FCMI])
def test_workers_read_large_bags_and_give_the_local_model(learner, address, slides, monkeypatch):
    local = learner().fit(*slides)
    expected = local.explain(slides[0])
    monkeypatch.setattr(RawRows, "read", None)  # Here, but not in the workers.
    with cluster(address):
        model = learner().fit(*slides)
        explanation = model.explain(slides[0])
    assert model.system_ == local.system_
    assert_array_equal(explanation.probabilities, expected.probabilities)
    assert_array_equal(explanation.witnesses, expected.witnesses)


def test_small_bags_train_on_the_workers(address):
    data = mf.datasets.make_concept_bags(random_state=0)
    with distributed.Client(address) as client:
        with cluster(client), distributed.get_task_stream(client) as stream:
            model = mf.FCMI(2, concept_class=1).fit(*data)
        assert client.status == "running"
    assert len(stream.data) > 60
    assert model.system_ == mf.FCMI(2, concept_class=1).fit(*data).system_


def test_c_means(address, slides):
    with cluster(address):
        model = mf.FuzzyCMeans(2, m=1.05, n_init=1, tol=0.01).fit(slides[0])
    local = mf.FuzzyCMeans(2, m=1.05, n_init=1, tol=0.01).fit(slides[0])
    assert_array_equal(model.memberships_, local.memberships_)


def test_joblib_runs_on_the_workers(address):
    data = mf.datasets.make_concept_bags(random_state=0)
    with cluster(address) as client:
        processes = joblib.Parallel(2)(joblib.delayed(os.getpid)() for _ in range(4))
        assert set(processes) <= set(client.run(os.getpid).values())
        result = mf.evaluation.cross_validate(mf.FCMI(2), *data, n_folds=2, n_jobs=2)
    assert str(result) == str(mf.evaluation.cross_validate(mf.FCMI(2), *data, n_folds=2))


def test_a_worker_names_a_bad_cell(address, slides, tmp_path):
    model, bag = mf.FCMI().fit(*slides), slides[0][35]
    bag[7, 2] = np.nan
    np.save(tmp_path / "bags" / "0035.npy", bag)
    for use in (model.predict, lambda bags: model.fit(bags, slides[1])):
        with cluster(address), pytest.raises(mf.MifuzzyError, match=r"\(instance 7\), row 35007"):
            use(slides[0])


def test_the_commands(address, slides, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mf.write_table({"bag": slides[0].ids, "label": slides[1]}, "labels.csv")
    fit = "fit bags --labels labels.csv --folds 0 --checkpoint kept -o model.toml"
    for command in (fit, "predict model.toml bags -o scores.csv"):
        assert not main([*command.split(), "--scheduler", address])
    predictions = np.genfromtxt("scores.csv", delimiter=",", names=True)["prediction"]
    assert np.mean(predictions == slides[1]) > 0.9


@pytest.mark.parametrize("large", [True, False])
def test_a_killed_worker_changes_nothing(large, address, slides):
    data = slides if large else shifted_bags(n_bags=200, size=100, n_features=6, share=0.02)[:2]
    model = mf.FCMI(1, concept_class=1)
    with cluster(address) as client:
        client.wait_for_workers(2, 60)
        victims = [psutil.Process(next(iter(client.run(os.getpid).values())))]
        with reporting(lambda _, done: done > 0.1 and victims and victims.pop().kill()):
            survivor = model.fit(*data).system_
    assert not victims
    assert survivor == model.fit(*data).system_


def test_no_scheduler_and_no_workers():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(mf.MifuzzyError, match="Cannot reach"), cluster(nowhere, timeout=0.2):
            pass
    with (
        distributed.LocalCluster(n_workers=0, **LOCAL) as empty,
        pytest.raises(mf.MifuzzyError, match="no workers"),
        cluster(empty, timeout=1),
    ):
        pass
