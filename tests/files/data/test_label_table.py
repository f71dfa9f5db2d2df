import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mifuzzy import MifuzzyError, read_bags, read_dataset

SLIDES = "PATIENT,FILENAME\np1,s1.h5\np2,scans/s2.ome.tiff\np1,s3\n"
PATIENTS = "PATIENT,dx,age,sex,site\np2,normal,71.5,m,a\np1,tumour,,f,b\n"
BOTH = "patient,slide,dx\np1,s1,tumour\np2,s2,normal\np1,s3,tumour\n"


@pytest.fixture(params=["npy", "csv", "csv with text"])
def folder(request, tmp_path):
    """Slide n has n instances, whose one number is n."""
    (folder := tmp_path / "slides").mkdir()
    for n in (1, 2, 3):
        if request.param == "npy":
            np.save(folder / f"s{n}.npy", np.full((n, 1), n, "f2"))
        else:
            head, row = ("x,stain", f"{n},he") if "text" in request.param else ("x", str(n))
            (folder / f"s{n}.csv").write_text("\n".join([head, *[row] * n]))
    return folder


def firsts(bags):
    return [bag[:, 0].tolist() for bag in bags]


def test_a_patients_files_make_one_bag(folder, write):
    bags, y = read_bags(folder, bag="patient", labels=write(BOTH))
    assert (list(bags.ids), list(y), bags.bag_column) == (
        ["p1", "p2"],
        ["tumour", "normal"],
        "patient",
    )
    assert firsts(bags) == [[1, 3, 3, 3], [2, 2]]
    assert list(bags.notes["file"]) == ["s1", "s3", "s3", "s3", "s2", "s2"]
    assert list(bags.notes["instance_in_file"]) == [0, 0, 1, 2, 0, 1]
    assert b"s3." not in pickle.dumps(bags[[1]])
    with pytest.raises(MifuzzyError, match=r"Bag 'p1' has two .*file 's1'.*file 's3'"):
        read_bags(folder, bag="patient", labels=write(BOTH.replace("s3,tumour", "s3,normal")))


def test_a_patient_table_is_joined_through_a_slide_table(folder, write):
    tables = {"slides": write(SLIDES, "s.csv"), "labels": write(PATIENTS, "p.csv"), "label": "dx"}
    dataset = read_dataset(folder, group="site", **tables)
    assert (firsts(dataset.bags), list(dataset.groups)) == ([[1, 3, 3, 3], [2, 2]], ["b", "a"])
    assert list(dataset.y) == ["tumour", "normal"]
    dataset = read_dataset(folder, bag="FILENAME", group="PATIENT", **tables)
    assert list(dataset.y) == ["tumour", "normal", "tumour"]
    assert list(dataset.groups) == ["p1", "p2", "p1"]
    assert list(read_bags(folder, slides=tables["slides"])[0].ids) == ["p1", "p2"]


def test_other_columns_are_features_only_if_named(folder, write):
    tables = {"slides": write(SLIDES, "s.csv"), "labels": write(PATIENTS, "p.csv")}
    plain, _ = read_bags(folder, label="dx", **tables)
    bags, _ = read_bags(folder, label="dx", keep="age,sex", **tables)
    assert bags.n_features == plain.n_features + 2
    assert (bags.feature_names[-2:], bags.categories[-1]) == (("age", "sex"), ("f", "m"))
    assert_array_equal(bags.read(3, 5)[:, -2:], [[np.nan, 0], [71.5, 1]])
    again, y = read_bags(folder, features=bags.feature_names, **tables)
    assert y is None
    assert_array_equal(again.select(bags.feature_names).read(0, 6), bags.read(0, 6))
    with pytest.raises(MifuzzyError, match="Did you mean 'age'"):
        read_bags(folder, label="dx", keep="agee", **tables)


def test_what_has_no_match_is_refused_or_else_listed(folder, write):
    labels = write("slide,dx\ns1,a\ns2,NA\ns9,?\ns3,b\n,\n")
    with pytest.raises(MifuzzyError, match=r"no bag: 's9'.*--skip-unmatched"):
        read_bags(folder, labels=labels)
    dataset = read_dataset(folder, labels=labels, skip_unmatched=True)
    assert (firsts(dataset.bags), list(dataset.y)) == ([[1], [3, 3, 3]], ["a", "b"])
    assert ": 's2'." in dataset.describe() and ": 's9'." in dataset.describe()
    with pytest.raises(MifuzzyError, match=r"3 bag.* no label"):
        read_bags(folder, labels=write("slide,dx\nt1,a\n"), skip_unmatched=True)


def test_a_patient_may_lack_slides_or_a_label(folder, write):
    tables = {"slides": write(SLIDES, "s.csv"), "labels": write("PATIENT,dx\np1,a\np3,b\n")}
    with pytest.raises(MifuzzyError, match=r"no label .*'p2'.*no file: 'p3'"):
        read_bags(folder, **tables)
    assert firsts(read_dataset(folder, skip_unmatched=True, **tables).bags) == [[1, 3, 3, 3]]


def test_a_slides_number_is_no_suffix(tmp_path, write):
    (folder := tmp_path / "slides").mkdir()
    for name in ("s", "t.ome"):
        np.save(folder / f"{name}.npy", np.ones((2, 2)))
    assert list(read_bags(folder, labels=write("id,y\nt,1\ns.OME.tif,0\n"))[1]) == [0, 1]
    with pytest.raises(MifuzzyError, match=r"no bag: 's\.1'"):
        read_bags(folder, labels=write("id,y\nt.ome.tiff,1\ns.1,0\n"))


def test_a_long_table_takes_facts_and_loses_unmatched_bags(write):
    data = write("id,x,seen\na,1,2024-01-01\nb,2,2024-01-02\nc,3,2024-01-03\na,4,2024-01-04\n")
    labels = write("id,y,ward\nc,0,12\na,1,7\n", "y.csv")
    options = {"keep": "ward", "categorical": "ward", "skip_unmatched": True}
    bags = read_dataset(data, bag="id", labels=labels, **options).bags
    assert (list(bags.labels), bags.categories) == ([1, 0], (None, ("12", "7")))
    assert bags.instances.tolist() == [[1, 1], [4, 1], [3, 0]]
    assert [date[-1] for date in bags.notes["seen"]] == ["1", "4", "3"]
