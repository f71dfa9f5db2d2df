"""Reading data for a saved model: its own features, bag column and marks for a gap."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from mifuzzy.cli.options import Columns, read_data
from mifuzzy.errors import MifuzzyError

if TYPE_CHECKING:
    from mifuzzy.files.data.dataset import Dataset
    from mifuzzy.inference.record import FitRecord
    from mifuzzy.inference.system import FuzzySystem


def read_for_model(
    path: Path,
    system: "FuzzySystem",
    record: "FitRecord | None",
    columns: Columns,
    *groups: Any,
    whole_bags: bool = True,
    **options: Any,
) -> "Dataset":
    """Read the system's inputs. With `whole_bags`, a model of bags refuses a table without them."""
    kinds = {v.name: "category" if v.categories else "number" for v in system.inputs}
    dataset = read_data(
        path,
        columns,
        *groups,
        features=[variable.name for variable in system.inputs],
        kinds=kinds,
        marks=record.na if record else (),
        bag=record and record.bag_column,
        bag_optional=columns.bag is None,
        missing="keep" if all(v.fill is None for v in system.inputs) else "median",
        regression=system.decision is None,
        **options,
    )
    if whole_bags and record is not None and record.on_bags and dataset.bags.of_rows:
        lack = f"has no column {record.bag_column!r}" if record.bag_column else "was read as rows"
        raise MifuzzyError(
            f"The model was fitted on bags, and {path} {lack}. Name its column of bag ids with "
            "--bag, or score each row with `mifuzzy predict --instances`."
        )
    return dataset
