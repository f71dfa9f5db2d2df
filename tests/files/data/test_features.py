"""One table of raw columns gives the same bags in every format."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from mifuzzy import Bags, MifuzzyError, MifuzzyWarning, read_bags, read_dataset
from mifuzzy.files.data.tables.table import RecordTable

N = 40
FRAME = pl.DataFrame(
    {
        "id": [f"p{i // 2}" for i in range(N)],
        "edema": [["none", "mild", None, "resistant"][i % 4] for i in range(N)],
        "bili": [None if i == 3 else -9999 if i == 5 else i / 8 for i in range(N)],
        "seen": [date(1970, 1, 1) + timedelta(i * i) for i in range(N)],
        "ward": [[10, 2, None][i % 3] for i in range(N)],
        "remark": [f"felt {i} times better" for i in range(N)],
        "y": [i // 2 % 2 for i in range(N)],
    }
)
OPTIONS = {"bag": "id", "label": "y", "na": -9999, "categorical": "ward"}


def arff(path):
    kinds = [
        "string",
        "{none,mild,resistant}",
        "real",
        "date yyyy-MM-dd",
        "{2,10}",
        "string",
        "{0,1}",
    ]
    head = "".join(
        f"@attribute {name} {kind}\n" for name, kind in zip(FRAME.columns, kinds, strict=True)
    )
    rows = FRAME.write_csv(
        include_header=False, null_value="?", quote_style="non_numeric", quote_char="'"
    )
    path.write_text(f"@relation r\n{head}@data\n{rows}")


def parts(path):
    path.mkdir()
    FRAME[:9].write_parquet(path / "part-0.parquet")
    FRAME[9:].select(reversed(FRAME.columns)).write_parquet(path / "part-1.parquet")


def a_file_a_bag(path):
    path.mkdir()
    for (name,), rows in FRAME.group_by("id"):
        rows.write_csv(path / f"{name}.csv")


SAVERS = {
    "t.csv": FRAME.write_csv,
    "pandas.csv": lambda path: FRAME.to_pandas().to_csv(path, index=False),
    "r.csv": lambda path: FRAME.write_csv(path, null_value="NA", quote_style="non_numeric"),
    "european.csv": lambda path: FRAME.write_csv(path, separator=";", decimal_comma=True),
    "spaced.csv": lambda path: path.write_text(FRAME.write_csv().replace(",", " , ")),
    "t.parquet": FRAME.write_parquet,
    "typed.parquet": FRAME.cast({"edema": pl.Categorical, "ward": pl.Float32}).write_parquet,
    "t.xlsx": FRAME.write_excel,
    "t.arff": arff,
    "parts": parts,
    "bags": a_file_a_bag,
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_format_gives_the_same_columns(tmp_path, name):
    SAVERS[name](path := tmp_path / name)
    dataset = read_dataset(path, **OPTIONS)
    bags, gap = dataset.bags, np.nan
    assert bags.feature_names == ("edema", "bili", "ward")
    assert bags.categories == (("mild", "none", "resistant"), None, ("10", "2"))
    assert_array_equal(
        bags.instances[2:6], [[gap, 0.25, gap], [2, gap, 0], [1, 0.5, 1], [0, gap, gap]]
    )
    assert dataset.left_out.items() >= {"seen": "dates", "remark": "free text"}.items()
    assert bags.notes["seen"][2].startswith("1970-01-05") and bags.notes["remark"][2][5] == "2"
    assert (list(dataset.y), bags.na) == ([0, 1] * 10, ("-9999",))
    assert_array_equal(bags.instances, Bags.from_frame(FRAME, **OPTIONS).instances)
    days = read_dataset(path, keep="seen", **OPTIONS).bags.select(["seen"]).instances
    assert days.ravel().tolist() == [i * i for i in range(N)]


@pytest.mark.parametrize("columns", [FRAME.columns, ["id", "edema", "y"]])
def test_text_and_gaps_keep_to_the_quick_way(write, monkeypatch, columns):
    monkeypatch.delattr(RecordTable, "load")
    path = write(FRAME.select(columns).write_csv(null_value="NA").replace("-9999.0", "ND"))
    assert read_dataset(path, bag="id", label="y", na="ND").bags.categories[0]


@pytest.mark.parametrize("row", [3, 2900])
def test_a_bad_cell_is_named_until_it_is_declared(write, row):
    cells = [f"{i % 7},{'ND' if i == row else i / 4}" for i in range(3000)]
    path = write("\n".join(["a,dust", *cells]))
    with pytest.raises(MifuzzyError, match=f"'ND' in line {row + 2} .*--na 'ND'"):
        read_bags(path)
    assert np.flatnonzero(np.isnan(read_bags(path, na="nd")[0].instances[:, 1])).tolist() == [row]


def test_a_category_may_first_show_itself_late(write):
    path = write("x,grade\n" + "0.5,\n" * 300 + "0.1,mild\n0.2,severe\n" * 9)
    assert read_bags(path)[0].categories == (None, ("mild", "severe"))


def test_marks_serve_ids_and_labels_too(write):
    with pytest.raises(MifuzzyError, match="'id' is empty in line 3"):
        read_bags(write("id,x\na,1\nND,2\n"), bag="id", na="ND")
    with pytest.raises(MifuzzyError, match=r"line 4 .*'-9999', which is no label"):
        read_bags(write("y,x\n1.5,1\n2,2\n-9999,5\n"), label="y", na=-9999, regression=True)
    bags, y = read_bags(write("id,y,x\n0,0,0\n1,1,2\n"), bag="id", label="y", na=0)
    assert (y.tolist(), np.isnan(bags[0]).item()) == ([0, 1], True)


def test_a_table_of_text_alone_may_lack_a_header(write):
    rows = "x,o,won\no,x,lost\nx,x,won\no,o,lost\n"
    assert len(read_bags(write(rows), label=2)[0]) == 4
    assert len(read_bags(write(f"left,right,result\n{rows}"), label=2)[0]) == 4
    assert len(read_bags(write(f"a,b,c\n{rows}\n,,\na,b,c\n{rows}"), label="c")[0]) == 8


def test_an_empty_column_is_left_out_of_a_fit_and_refused_by_a_model(write):
    path = write("id,x,z\na,1,\nb,2,NA\n")
    with pytest.warns(MifuzzyWarning, match="'z' is empty"):
        assert read_bags(path, "id")[0].feature_names == ("x",)
    with pytest.raises(MifuzzyError, match=r"'z' .* wholly empty.*--keep"):
        read_bags(path, "id", features=["x", "z"])
    assert read_bags(path, "id", features=["x", "z"], keep="z")[0].n_features == 2
    expected = {"features": ["x", "z"], "with_gaps": ["z"]}
    assert read_bags(path, "id", **expected)[0].n_features == 2
    with pytest.raises(MifuzzyError, match="wholly empty"):
        read_bags(write("x,z\n" + "1.5,\n" * 20), **expected)
    assert read_bags(write("id,x,z\na,1,\na,2,\n"), "id", features=["x", "z"])[0].n_features == 2


def test_a_model_reads_only_what_it_uses_and_as_it_knows_it(write):
    path = write("code,x,junk,remark\n01,true,oops,hello there\n02,false,,good bye\n")
    kinds = {"code": "category", "x": "number"}
    bags, _ = read_bags(path, features=["absent", "code", "junk", "x"], kinds=kinds)
    assert (bags.categories, bags.instances.tolist()) == ((("01", "02"), None), [[0, 1], [1, 0]])
    assert list(bags.notes) == ["remark"]
    with pytest.raises(MifuzzyError, match="'oops' in line 2"):
        read_bags(path, features=["junk"], kinds={"junk": "number"})


@pytest.mark.parametrize("small_bytes", [0, 2**20])
@pytest.mark.parametrize("ids", ["aabb", "abab"])
def test_embeddings_go_row_for_row(write, tmp_path, monkeypatch, ids, small_bytes):
    monkeypatch.setattr("mifuzzy.bags.stores.SMALL_BYTES", small_bytes)
    np.save(array := tmp_path / "e.npy", np.float16([[0, 5], [1, 6], [2, 7], [3, 9]]))
    path = write(
        "id,text,stars\n" + "".join(f"{b},clause {i},{i % 3}\n" for i, b in enumerate(ids))
    )
    bags, _ = read_bags(path, "id", embeddings=array)
    assert (bags.dtype, bags.feature_names) == (np.float16, None)
    assert [f"clause {x:.0f}" for x in bags.instances[:, 0]] == list(bags.notes["text"])
    names = read_bags(path, "id", embeddings=array, keep="stars")[0].feature_names
    assert names == ("x0", "x1", "stars")
    assert read_bags(path, "id", embeddings=array, features=names)[0][1][-1].tolist() == [3, 9, 0]
    with pytest.raises(MifuzzyError, match="2 columns, but the model takes 3"):
        read_bags(path, "id", embeddings=array, features=["x0", "x1", "x2"])
    with pytest.raises(MifuzzyError, match=r"4 rows, but .* has 1"):
        read_bags(write("id,text\na,one\n"), "id", embeddings=array)


def test_pictures_are_found_from_the_tables_folder(write):
    path = write("id,x,file\na,1,a.png\nb,2,\na,3,tiles/c.png\n")
    pictures = read_dataset(path, bag="id", picture="file").pictures
    assert list(pictures) == [str(path.parent / "a.png"), str(path.parent / "tiles/c.png"), ""]


def test_a_nameless_column_that_is_filled_late_is_not_lost(write):
    path = write("x,,z\n" + "0.5,,1\n" * 300 + "0.1,7.5,2\n")
    with pytest.raises(MifuzzyError, match=r"Column 1 .* empty until line 302"):
        read_bags(path)
    assert read_bags(path, keep=1)[0].instances[-1].tolist() == [0.1, 7.5, 2]


def test_codes_that_pandas_declared_stay_a_category_in_parquet(tmp_path):
    FRAME.select("id", "bili", "ward").fill_null(2).to_pandas().astype(
        {"ward": "category"}
    ).to_parquet(path := tmp_path / "t.parquet")
    assert read_bags(path, "id")[0].categories == (None, ("10", "2"))


def test_rows_that_are_mostly_gaps_are_not_lost(write):
    assert len(read_bags(write(",,,x\n1.5,2,3,y\n2.5,3,4,x\n4.5,3,4,x\n"))[0]) == 4
    assert_array_equal(
        read_bags(write('x\n1.5\n""\n\n2.5\n'))[0].instances, [[1.5], [np.nan], [2.5]]
    )
