import numpy as np
import pytest

from mifuzzy import Bags
from mifuzzy.bags import as_bags, copies
from mifuzzy.bags.copies import copies_joined

RANDOM = np.random.default_rng(0)
BAGS = [RANDOM.normal(size=(3 + i % 2, 4)) for i in range(6)]


def sets_of(codes):
    return sorted(np.flatnonzero(codes == code).tolist() for code in range(codes.max() + 1))


@pytest.fixture(params=["small", "large"], autouse=True)
def size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(copies, "_WHOLE_VALUES", 0)


def test_copies_are_joined_whatever_the_order_of_their_instances():
    near = BAGS[2] + [0, 0, 0, 1e-9]
    bags = as_bags([*BAGS, BAGS[1][::-1], near, BAGS[3][:, ::-1], BAGS[1]])
    assert sets_of(copies_joined(bags)) == [[0], [1, 6, 9], [2], [3], [4], [5], [7], [8]]


def test_without_copies_groups_stay_as_they_are():
    assert copies_joined(as_bags(BAGS)) is None
    assert copies_joined(as_bags(BAGS), list("ccaabb")).tolist() == [2, 2, 0, 0, 1, 1]


def test_a_copy_joins_the_two_groups_that_hold_it():
    bags = as_bags([*BAGS, BAGS[0], BAGS[2]])
    assert sets_of(copies_joined(bags, list("aabbccdd"))) == [[0, 1, 2, 3, 6, 7], [4, 5]]


def test_copies_on_disk_are_found(tmp_path):
    np.save(tmp_path / "rows.npy", np.concatenate([BAGS[0], BAGS[2], BAGS[0]]))
    bags = Bags(np.load(tmp_path / "rows.npy", mmap_mode="r"), [0, 3, 6, 9])
    assert sets_of(copies_joined(bags)) == [[0, 2], [1]]


def test_a_table_pasted_twice_is_paired_despite_its_gaps():
    rows = np.where(RANDOM.random((50, 8)) < 0.05, np.nan, RANDOM.normal(size=(50, 8)))
    assert copies_joined(as_bags(np.vstack([rows, rows]))).tolist() == [*range(50)] * 2


@pytest.mark.parametrize(
    "rows",
    [
        RANDOM.integers(0, 3, (500, 4)),
        RANDOM.integers(0, 60, (500, 1)),
        RANDOM.normal(size=(500, 30)) * (RANDOM.random((500, 1)) < 0.7),
    ],
)
def test_rows_that_are_equal_by_chance_are_no_copies(rows):
    assert copies_joined(as_bags(rows)) is None


def test_oversampled_rows_and_a_tripled_survey_are_copies():
    rows = RANDOM.normal(size=(200, 4))
    assert copies_joined(as_bags(np.vstack([rows, *[rows[:5]] * 39]))).max() == 199
    answers = np.unique(RANDOM.integers(0, 5, (200, 6)), axis=0)
    assert copies_joined(as_bags(np.tile(answers, (3, 1)))).max() == len(answers) - 1
