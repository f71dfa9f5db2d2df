"""Reading data for a saved model: its own features, its own bag column, its own medians."""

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
    needs_bags = whole_bags and record is not None and record.on_bags
    dataset = read_data(
        path,
        columns,
        *groups,
        features=[variable.name for variable in system.inputs],
        bag=record and record.bag_column,
        bag_optional=not needs_bags and columns.bag is None,
        missing="error" if all(v.fill is None for v in system.inputs) else "median",
        regression=system.decision is None,
        **options,
    )
    if needs_bags and dataset.bags.of_rows:
        raise MifuzzyError(
            f"The model was fitted on bags, and {path} was read as single rows. Name its column of "
            "bag ids with --bag, or score each row with `mifuzzy predict --instances`."
        )
    return dataset
