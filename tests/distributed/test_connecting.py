import os
import socket
import time

import joblib
import numpy as np
import psutil
import pytest
from large_bags import on_disk, shifted_bags, thin_small_bags
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV

import mifuzzy as mf
from mifuzzy.cli import main
from mifuzzy.distributed import cluster
from mifuzzy.files.data.arrays.rows import FileRows
from mifuzzy.runtime.progress import reporting
from mifuzzy.runtime.threads import thread_count

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

LOCAL = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    # With no dashboard a scheduler still serves HTTP, on port 8787 unless it is told otherwise.
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    "threads_per_worker": 1,
}


@pytest.fixture(scope="module")
def address():
    with distributed.LocalCluster(n_workers=2, processes=True, silence_logs=50, **LOCAL) as local:
        yield local.scheduler_address


@pytest.fixture
def slides(tmp_path, monkeypatch):
    thin_small_bags(monkeypatch)
    bags, y, _ = shifted_bags(size=1000)
    return on_disk(bags, tmp_path / "bags"), y


def test_the_cluster_of_these_tests_listens_only_on_free_local_ports(address):
    with cluster(address) as client:
        processes = {os.getpid(), *client.run(os.getpid).values()}
    sockets = [each for pid in processes for each in psutil.Process(pid).net_connections()]
    hosts, ports = zip(*(each.laddr for each in sockets if each.status == "LISTEN"), strict=True)
    assert set(hosts) == {"127.0.0.1"}
    assert not {8786, 8787} & set(ports)


@pytest.mark.parametrize("learner", [mf.MIMamdaniClassifier, mf.NeuroFuzzyClassifier, mf.FCMI])
def test_workers_read_large_bags_and_give_the_local_model(learner, address, slides, monkeypatch):
    # The calling machine reads samples of a bounded size, which would cover all of so few bags.
    monkeypatch.setattr("mifuzzy.bags.copies._WHOLE_VALUES", 2**16)
    monkeypatch.setattr("mifuzzy.inference.training_facts._FOR_RANGES", 2**16)
    local = learner().fit(*slides)
    expected = local.explain(slides[0])
    read, read_here = FileRows.read, []

    def counting(self, start, stop):
        read_here.append(stop - start)
        return read(self, start, stop)

    monkeypatch.setattr(FileRows, "read", counting)  # Here, but not in the workers.
    with cluster(address):
        model = learner().fit(*slides)
        explanation = model.explain(slides[0])
    assert sum(read_here) < slides[0].n_instances  # Less than one pass.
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


def test_a_task_keeps_to_one_thread_and_one_job_stays_here(address):
    with cluster(address):
        assert joblib.Parallel()(joblib.delayed(thread_count)(8, np.inf) for _ in "ab") == [1, 1]
        assert joblib.Parallel(1)([joblib.delayed(os.getpid)()]) == [os.getpid()]


def test_a_search_gives_the_local_scores_and_passes_errors_on(address):
    data = mf.datasets.make_concept_bags(random_state=0)
    search = GridSearchCV(mf.FCMI(), {"n_concepts": [1, 2]}, cv=2, refit=False, error_score="raise")
    expected = search.fit(*data).cv_results_["mean_test_score"]
    with cluster(address):
        assert_array_equal(search.fit(*data).cv_results_["mean_test_score"], expected)
        with pytest.raises(mf.MifuzzyError, match="n_concepts"):
            search.set_params(param_grid={"n_concepts": [-1]}).fit(*data)


def test_a_worker_names_a_bad_cell(address, slides, tmp_path):
    model, bag = mf.FCMI().fit(*slides), slides[0][35]
    bag[7, 2] = np.inf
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


def test_a_worker_killed_during_the_folds_changes_nothing(address):
    data = mf.datasets.make_concept_bags(n_negative=150, random_state=0)
    with cluster(address) as client:
        client.wait_for_workers(2, 60)
        victims = [psutil.Process(next(iter(client.run(os.getpid).values())))]
        with reporting(lambda _, done: done > 0 and victims and victims.pop().kill()):
            result = mf.evaluation.cross_validate(mf.FCMI(2), *data, n_folds=4, n_jobs=2)
    assert not victims
    assert_array_equal(
        result.scores, mf.evaluation.cross_validate(mf.FCMI(2), *data, n_folds=4).scores
    )


@pytest.mark.parametrize(("lost", "message"), [("workers", "no workers"), ("scheduler", "gone")])
def test_losing_the_cluster_is_an_error_and_not_an_endless_wait(lost, message):
    # Workers on threads start at once. Given a protocol, they keep to the host.
    options = {"n_workers": 2, "processes": False, "protocol": "tcp", "silence_logs": 50}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),  # Closing waits this long.
        distributed.LocalCluster(**options, **LOCAL) as local,
    ):

        def jobs():
            yield joblib.delayed(time.sleep)(0)
            for server in local.workers.values() if lost == "workers" else [local.scheduler]:
                local.sync(server.close)
            yield from [joblib.delayed(time.sleep)(0)] * 4

        with pytest.raises(mf.MifuzzyError, match=message), cluster(local, timeout=1):
            joblib.Parallel()(jobs())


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


def test_a_worker_of_another_version_is_refused_whenever_it_joins():
    def age():
        __import__("mifuzzy").__version__ = "0.0.1"

    refused = pytest.raises(mf.MifuzzyError, match=r"needs mifuzzy .*, but has 0\.0\.1")
    rows = np.random.default_rng(0).random((50, 2))
    with distributed.LocalCluster(n_workers=1, processes=True, silence_logs=50, **LOCAL) as local:
        with cluster(local) as client:
            client.run(age)  # As if it had been replaced after the first check.
            with refused:
                mf.FuzzyCMeans(2).fit(rows)
            with refused:
                joblib.Parallel()(joblib.delayed(abs)(number) for number in range(2))
        with refused, cluster(local):
            pass
