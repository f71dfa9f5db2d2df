"""Reading data for a saved model: its own features, bag column and marks for a gap."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from mifuzzy.cli.options import Columns, read_data
from mifuzzy.errors import MifuzzyError

if TYPE_CHECKING:
    from mifuzzy.files.data.dataset import Dataset
    from mifuzzy.inference.record import FitRecord
    from mifuzzy.inference.system import FuzzySystem

GROUP_COLUMN = "group_column"  # Among the details of a fit's record.


def load_before_data(
    command: str, model: Path, data: Path | None
) -> tuple["FuzzySystem", "FitRecord | None"]:
    """Load the model of a command that takes MODEL DATA, and catch the two the wrong way round."""
    from mifuzzy.files.models.formats import FORMATS
    from mifuzzy.files.models.saving import load_parts

    if data is not None and (found := FORMATS.get(data.suffix.lower())) and found.reader:
        raise MifuzzyError(f"The model comes before the data: mifuzzy {command} {data} {model}")
    return load_parts(model)


def read_for_model(
    path: Path,
    system: "FuzzySystem",
    record: "FitRecord | None",
    columns: Columns,
    *groups: Any,
    whole_bags: bool = True,
    every_input: bool = False,
    **options: Any,
) -> "Dataset":
    """Read the inputs that the rules use. With `whole_bags`, a model of bags refuses mere rows."""
    used = system.inputs if every_input else system.used_inputs or system.inputs
    dataset = read_data(
        path,
        columns,
        *groups,
        features=[variable.name for variable in system.inputs],
        kinds={variable.name: "category" if variable.categories else "number" for variable in used},
        with_gaps=[variable.name for variable in used if variable.gaps],
        marks=record.na if record else (),
        bag=record and record.bag_column,
        bag_optional=columns.bag is None,
        missing="keep"
        if all(variable.gaps or variable.fill is None for variable in used)
        else "median",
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
