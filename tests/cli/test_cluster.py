import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits, load_iris, make_blobs

import mifuzzy as mf

TOWNS = "town,people,rain\na,1000,0.1\nb,1002,0.1\nc,9000,0.9\nd,9002,0.9\n"


@pytest.mark.parametrize("options", ["", "--scale", "--m 1", "--method possibilistic"])
def test_memberships_and_centres_in_the_data_s_units(run, options):
    Path("towns.csv").write_text(TOWNS)
    rows = run(f"cluster towns.csv --instance town -k 2 --centers centers.csv {options}").rows
    assert [row["instance_name"] for row in rows] == list("abcd")
    assert rows[0]["cluster"] == rows[1]["cluster"] != rows[2]["cluster"] == rows[3]["cluster"]
    centers = pd.read_csv("centers.csv").sort_values("people")
    assert_allclose(centers[["people", "rain"]], [[1001, 0.1], [9001, 0.9]], rtol=1e-3)


def test_instances_of_bags_keep_their_ids_and_labels(run):
    run("cluster bags.csv --bag bag --label label -k 3 -o out.csv --plot out.svg")
    table, given = pd.read_csv("out.csv"), pd.read_csv("bags.csv")
    assert table[["bag", "label"]].equals(given[["bag", "label"]])
    assert_allclose(table.filter(like="membership_").sum(axis=1), 1)
    assert "<svg" in Path("out.svg").read_text(encoding="utf-8")


def test_dissimilarities(run, refused):
    Path("far.csv").write_text("a,b,c,d\n0,1,9,9\n1,0,9,9\n9,9,0,1\n9,9,1,0\n")
    clusters = [row["cluster"] for row in run("cluster far.csv --method relational -k 2").rows]
    assert clusters[0] == clusters[1] != clusters[2] == clusters[3]
    assert "no features" in refused("cluster far.csv --method relational --scale")


def test_known_classes_may_differ_within_a_bag(run):
    Path("cells.csv").write_text("slide,kind,size\n1,big,9\n2,small,1\n1,small,2\n2,big,8\n")
    rows = run("cluster cells.csv --bag slide --label kind -k 2").rows
    assert [row["label"] for row in rows] == ["big", "small", "small", "big"]


def test_a_column_that_counts_the_rows_can_be_kept_as_the_message_says(run, refused):
    Path("days.csv").write_text("id,rain\n1,5\n2,6\n3,1\n4,0\n")
    assert "--keep 'id'" in refused("cluster days.csv -k 2")
    assert "2 features" in run("cluster days.csv -k 2 --keep id").err


def write(rows):
    pd.DataFrame(rows).add_prefix("x").to_csv("rows.csv", index=False)


@pytest.mark.parametrize("n_rows", [150, 30_000])  # In NumPy, and compiled.
@pytest.mark.parametrize("estimator", [mf.FuzzyCMeans, mf.PossibilisticCMeans])
def test_the_command_agrees_with_the_estimator(run, estimator, n_rows):
    write(rows := make_blobs(n_rows, 3, cluster_std=3, random_state=0)[0])
    method = estimator.__name__.removesuffix("CMeans").lower()
    run(f"cluster rows.csv -k 3 --method {method} -o out.csv")
    found = pd.read_csv("out.csv").filter(like="membership_")
    assert_allclose(found, estimator(3).fit_transform(rows), atol=1e-6)


def test_a_small_file_loads_no_heavy_library(run):
    write(load_iris().data)
    code = (
        "import sys; from mifuzzy.cli import main; "
        "status = main('cluster rows.csv --scale -o out.csv'.split()); "
        "print(status, *{'sklearn', 'scipy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"0"]


@pytest.mark.parametrize("options", ["", "--scale"])
def test_a_mistyped_value_is_named_and_takes_no_cluster(run, options):
    rows = make_blobs(150, centers=[[0, 0], [10, 0], [5, 9]], random_state=0)[0]
    rows[17, 0] = -9999
    write(rows)
    said = run(f"cluster rows.csv {options}").err
    assert "3 clusters" in said
    assert re.search(r"1 row far from all the others: 17,.*--no-trim", said)
    assert "4 clusters" in run("cluster rows.csv --no-trim").err


def test_advice_can_be_followed(run):
    write(load_digits().data[:300])
    assert "(--max-iter)" in run("cluster rows.csv -k 10 --max-iter 1").err
    safer = re.search(r"\((--m [\d.]+)\)", run("cluster rows.csv -k 10 --m 2").err)[1]
    assert "Warning" not in run(f"cluster rows.csv -k 10 --max-iter 900 {safer}").err


@pytest.mark.parametrize(
    "options",
    ["--m 0.5", "--m 1 --method possibilistic", "--max-iter 0", "--seed -1", "--n-clusters 0"],
)
def test_a_bad_option_is_named_as_it_was_typed(refused, options):
    assert f"Error: {options.split()[0]} must be" in refused(f"cluster bags.csv {options}")


def test_categories_and_gaps_never_pass_for_numbers(run, refused):
    Path("farms.csv").write_text("soil,rain\nclay,1\nclay,2\nsand,-9999\nsand,9\nclay,8\nsand,7\n")
    assert "'soil' holds categories" in refused("cluster farms.csv")
    line = "cluster farms.csv --label soil -k 1 --na -9999"
    assert "--missing median" in refused(line)
    run(f"{line} --missing median --centers centers.csv")
    assert pd.read_csv("centers.csv")["rain"].item() == pytest.approx((1 + 2 + 7 + 9 + 8 + 7) / 6)


def test_an_empty_dissimilarity_is_not_offered_a_median(refused):
    Path("far.csv").write_text("a,b,c\n0,1,9\n1,0,\n9,9,0\n")
    message = refused("cluster far.csv --method relational")
    assert "row 1, column 2" in message
    assert "median" not in message
