"""`mifuzzy plot`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import mifuzzy
from mifuzzy.cli.options import Columns, Format, Labels, split_names
from mifuzzy.cli.outputs import check_outputs, check_picture, save_figure
from mifuzzy.cli.saved import load_before_data, read_for_model
from mifuzzy.cli.terminal import say
from mifuzzy.errors import MifuzzyError

Kind = Literal["rules", "terms", "surface", "inference", "concepts", "roc", "evidence"]


def plot(
    model: Path,
    data: Path | None = None,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    kind: Annotated[Kind, Parameter(alias="-k")] = "rules",
    bag_id: Annotated[str | None, Parameter(name="--id")] = None,
    variables: list[str] | None = None,
    target: str | None = None,
    image: Path | None = None,
    columns: Columns = Columns(),
    labels: Labels = Labels(),
    form: Format = Format(),
) -> None:
    """Draw a model's rules, or what they do on data.

    Example: mifuzzy plot mines.toml alarms.csv --kind inference --id 17 -o why.png

    Parameters
    ----------
    model
        A .toml, .fis or .fcl file.
    data
        Any data that `fit` reads. The kinds inference, concepts, roc and evidence need it.
    output
        The picture to write (.png, .svg or .pdf).
    kind
        The rule base; a variable's terms; a control surface; one bag's inference, step by step;
        the instances with the concepts over them; the ROC curve on labelled data; or one bag's
        evidence, by instance.
    bag_id
        The id of the bag to show. By default the first.
    variables
        The variable for terms, or the two axes for surface and concepts.
    target
        The output or the class to draw, where there are several.
    image
        A picture to lay the evidence over.
    """
    check_picture(output)
    check_outputs([output], [model, data, image, labels.labels])
    system, record = load_before_data("plot", model, data)
    bags = y = None
    if data is not None:
        dataset = read_for_model(
            data, system, record, columns, labels, form, labelled=kind == "roc"
        )
        check_outputs([output], dataset.paths)
        say(dataset.describe())
        bags, y = dataset.bags, dataset.y
    if kind == "roc" and y is None:
        raise MifuzzyError("A ROC curve needs labelled data: give a data file, and its --label.")
    figure = mifuzzy.plot.picture(
        kind,
        system,
        bags,
        y,
        bag=bag_id,
        variables=split_names(variables, [variable.name for variable in system.inputs]),
        output=target,
        image=None if image is None else _read_image(image),
        pos_label=labels.positive,
    )
    save_figure(figure, output)


def _read_image(path: Path) -> Any:
    from matplotlib.image import imread

    try:
        return imread(path.expanduser())
    except SyntaxError as error:  # How Pillow says that a .png is something else.
        raise MifuzzyError(f"Cannot read the picture {path}: {error}.") from None
