import gzip
import io
import sys

import numpy as np
import pytest

from mifuzzy import MifuzzyError, read_bags, read_dataset
from mifuzzy.files.data.tables import pieces, table

pytestmark = pytest.mark.filterwarnings("ignore:.*was read as Windows-1252")

CLEAN = "id,mine,x,größe\n007,yes,1.5,1200\n7,no,-2.25,30\n007,yes,0.125,4\n1.10,no,4,5\n"
ROWS = [[1.5, 1200], [0.125, 4], [-2.25, 30], [4, 5]]
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",").replace("1,10", "1.10")


@pytest.fixture
def read(tmp_path):
    def read(content, bag="id", label="mine", **options):
        path = tmp_path / "bags [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_bags(path, bag=bag, label=label, **options)

    return read


def assert_same_as_clean(bags, y):
    assert list(bags.ids) == ["007", "7", "1.10"]
    assert list(y) == ["yes", "no", "no"]
    assert bags.instances.tolist() == ROWS


SAVED = {
    "clean": CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u00a0200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "minus sign": CLEAN.replace("-", "−"),
    "stray spaces": CLEAN.replace(",", " , "),
    "quoted after a space": CLEAN.replace(",yes", ', "yes"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows text": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Survey 12, north field\n\n" + CLEAN,
    "padded details": "Exported,2024,,\n,,,\n" + CLEAN,
    "declared separator": "sep=;\n" + EUROPEAN,
    "blank rows": CLEAN.replace("\n7", "\n\n  \n,,,\n7") + "\n\n,,,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "empty first column": "," + CLEAN.replace("\n", "\n,").removesuffix(","),
    "repeated header": CLEAN.replace("\n7,", f"\n{HEADER}\n7,"),
    "label in capitals": CLEAN.replace("007,yes,0", "007,Yes,0"),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("by_name", [True, False])
def test_every_ordinary_way_of_saving_reads_the_same(read, form, by_name):
    first = int(form == "empty first column")
    bags, y = read(SAVED[form]) if by_name else read(SAVED[form], first, first + 1)
    assert_same_as_clean(bags, y)
    assert bags.feature_names == ("x", "größe")


@pytest.mark.parametrize("content", [BODY, BODY.encode("utf-8-sig"), "A title\n" + BODY])
def test_without_a_header_columns_go_by_position(read, content):
    bags, y = read(content, 0, "1")
    assert_same_as_clean(bags, y)
    assert bags.feature_names == ("column2", "column3")


def test_names_match_in_any_letter_case(read):
    assert_same_as_clean(*read(f"{HEADER.upper()}\n{BODY}"))


def test_a_header_of_counted_names_is_not_data(read):
    assert read("0,1,2\n4,1,0.5\n5,0,0.25\n", 0, 1)[0].instances.tolist() == [[0.5], [0.25]]
    assert len(read("0,1,2\n4,1,5\n5,0,7\n", 0, 1)[0]) == 3


def test_a_header_of_numbers_is_found_by_name_or_asked_about(read):
    spectra = "id,mine,400,410\na,1,2,3\nb,0,3,4\n"
    assert read(spectra)[0].feature_names == ("400", "410")
    assert read(spectra, 0, 1, header=True)[0].feature_names == ("400", "410")
    with pytest.raises(MifuzzyError, match=r"Line 1 .*--header"):
        read(spectra, 0, 1)


def test_one_column_of_decimal_commas_is_not_two_columns(read):
    content = "x\n1,5\n2,25\n"
    assert read(content, None, None, features=["x"])[0].instances.tolist() == [[1.5], [2.25]]
    with pytest.raises(MifuzzyError, match="one column with decimal commas"):
        read(content, None, None)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert_same_as_clean(*read_bags("-", bag="id", label="mine"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "8,no,1\n", "Line 6 .* has 3 cell"),
        (CLEAN + "8,no,1,5,2\n", "Line 6 .* has 5 cell"),
        (CLEAN + "8,no,about 3,1\n", "'x' holds 'about 3' in line 6"),
        (CLEAN + '"8,no,1,2\n9,no,1,2\n', "Line 6 .* quotation mark"),
        (CLEAN + "Total,,3.375,1239\n", "line 6, holds the totals"),
        (CLEAN + "8,no,inf,1\n", "infinity in bag '8', line 6"),
        (CLEAN + ",no,1,1\n", "'id' is empty in line 6"),
        (CLEAN + "8,NA,1,1\n", "label in line 6 .* no label"),
        (CLEAN.replace("größe", "x"), "More than one column .* 'x'"),
        (CLEAN.replace("größe", "id"), "More than one column .* 'id'"),
        (f"{HEADER}\n-,-,m,kg\n{BODY}", "'m' in line 2.* units"),
        ("id;mine;x\na;no;1.234\nb;yes;567\n", "'1.234' in line 2.*--decimal"),
        ("id\tmine\tx\na\tno\t1.234\nb\tyes\t567\n", "'1.234' in line 2.*--decimal"),
        ('id,mine,x\na,no,"1,234"\nb,yes,567\n', "'1,234' in line 2.*--decimal"),
        (HEADER, "no rows"),
        ("", "empty"),
        (BODY, "no column 'id'.* position"),
        (b"\x00\x01\x02\xff" * 9, "not text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "Cannot read"),
    ],
)
def test_faults_are_placed(read, content, message):
    with pytest.raises(MifuzzyError, match=message):
        read(content, missing="median")


@pytest.mark.parametrize(("decimal", "value"), [(".", 1.234), (",", 1234)])
def test_the_decimal_option_settles_an_ambiguous_mark(read, decimal, value):
    assert read("id;mine;x\na;no;1.234\n", decimal=decimal)[0].instances.tolist() == [[value]]


@pytest.mark.parametrize("empty", ["", "NA", "nan", "#N/A"])
def test_an_empty_cell_is_a_gap_unless_it_is_to_be_refused(read, empty):
    content = CLEAN.replace("-2.25", empty)
    with pytest.raises(MifuzzyError, match=r"bag '7', line 3 .*column 'x'.*--missing median"):
        read(content, missing="error")
    np.testing.assert_array_equal(read(content)[0][1], [[np.nan, 30]])


@pytest.mark.parametrize(
    ("last", "expected"), [("é;no;1.5", 1.5), ("é;no;2,5", 2.5), ("é;no;1.234", None)]
)
def test_what_comes_late_in_a_long_file_is_read_as_if_it_came_first(read, last, expected):
    content = ("id;mine;x\n" + "a;yes;3\n" * 3000 + last).encode("cp1252")
    if expected is None:
        with pytest.raises(MifuzzyError, match="line 3002"):
            read(content)
    else:
        bags, _ = read(content)
        assert (bags.ids[1], bags[1].item()) == ("é", expected)


def test_pieces_join_exactly(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "_PIECE_BYTES", 300)
    monkeypatch.setattr(pieces, "_PIECE_BYTES_A_COLUMN", 1)
    values = np.random.default_rng(0).normal(size=(400, 2))
    values[100:] = values[100:].round()  # Shorter lines, so the first guess at the size is low.
    lines = [f'"b{i // 7}",{x},{y}' for i, (x, y) in enumerate(values)]
    (tmp_path / "long.csv").write_text("\n".join(["bag,x,y", *lines, "", ""]))
    bags = read_dataset(tmp_path / "long.csv", bag="bag").bags
    np.testing.assert_array_equal(bags.instances, values)
    assert list(bags.sizes) == [7] * 57 + [1]


def test_a_quoted_note_may_span_lines(read):
    bags, _ = read('id,mine,note,x\na,no,"one,\ntwo",1\nb,yes,5" nail,2\n', instance="note")
    assert list(bags.instance_names) == ["one,\ntwo", '5" nail']


@pytest.mark.parametrize("line_end", ["\n", "\r\n", ";\n", "\n\n", "\n;;\r\n \n"])
def test_a_long_european_export_never_goes_record_by_record(read, monkeypatch, line_end):
    monkeypatch.setattr(pieces, "_PIECE_BYTES", 5000)
    monkeypatch.setattr(pieces, "_PIECE_BYTES_A_COLUMN", 1)
    monkeypatch.delattr(table.RecordTable, "load")
    values = np.random.default_rng(0).normal(size=2000)
    lines = [f"v1.{i // 4};no;{str(x).replace('.', ',')}" for i, x in enumerate(values)]
    bags, _ = read(line_end.join(["id;mine;x", *lines, "é;no;1,234", ""]).encode("cp1252"))
    np.testing.assert_array_equal(bags.instances[:, 0], [*values, 1.234])
    assert (bags.ids[0], bags.ids[-1]) == ("v1.0", "é")


def test_a_late_point_among_decimal_commas_marks_thousands(read):
    bags, _ = read("id;mine;x\n" + "a.1;yes;0,5\n" * 3000 + "b;no;1.234\n")
    assert bags[1].item() == 1234


@pytest.mark.parametrize(
    ("last", "message"), [("b;no;;2;", "empty cell .* line 6 "), ("b;no;1;2;3", "Line 6 .* 5 cell")]
)
def test_lines_are_counted_past_blank_rows(read, last, message):
    with pytest.raises(MifuzzyError, match=message):
        read(f"id;mine;x;z\n\na;yes;0,5;1;\n;;;;\n\n{last}\n", missing="error")


def test_wavelengths_above_spectra_do_not_pass_for_a_row(read):
    spectra = "kind,400,410,420\na,0.1,0.2,0.3\nb,0.5,0.4,0.2\na,0.2,0.2,0.3\n"
    with pytest.raises(MifuzzyError, match=r"Line 1 .* --header or --no-header"):
        read(spectra, bag=None, label=0)
    assert read(spectra, bag=None, label=0, header=True)[0].feature_names == ("400", "410", "420")
    assert len(read(spectra, bag=None, label=0, header=False)[0]) == 4
    assert len(read("a,1,2,3\nb,5,4,2\na,2,2,3\n", bag=None, label=0)[0]) == 3


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_a_table_from_r_has_a_header_that_is_one_name_short(read, separator):
    rows = [HEADER.replace("id", '"id"'), *(f'"{i}",{row}' for i, row in enumerate(BODY.split()))]
    content = "\n".join(rows).replace(",", separator)
    assert_same_as_clean(*read(content))
    assert list(read(content, instance=0)[0].instance_names) == ["0", "2", "1", "3"]


def test_quotation_marks_as_r_escapes_them(tmp_path):
    (path := tmp_path / "r.txt").write_text('"x" "y"\n"1" 1.5 "a \\"b\\""\n"2" 2.5 "c"\n')
    assert list(read_bags(path, label="y")[1]) == ['a "b"', "c"]


def test_a_spare_cell_in_every_row_is_not_taken_for_a_row_name(read):
    with pytest.raises(MifuzzyError, match=r"Line 2 .* 4 cell"):
        read("id,mine,x\na,no,1,5\nb,yes,2,5\n")


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_a_header_from_numpy_loses_its_hash(tmp_path, delimiter):
    np.savetxt(tmp_path / "t.txt", ROWS, delimiter=delimiter, header=f"Run 4\nx{delimiter}z")
    bags, _ = read_bags(tmp_path / "t.txt")
    assert (bags.feature_names, bags.instances.tolist()) == (("x", "z"), ROWS)


def test_marks_inside_text_are_not_the_separator(read):
    bags, _ = read("id,mine,tags\na,no,red;big|old\nb,yes,red;small|new\n")
    assert bags.categories == (("red;big|old", "red;small|new"),)
