"""`mifuzzy tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from mifuzzy.cli.options import Columns, Flag, Format, Running, split_names
from mifuzzy.cli.outputs import check_outputs
from mifuzzy.cli.saved import load_before_data, read_for_model
from mifuzzy.cli.terminal import say
from mifuzzy.errors import MifuzzyError, counted, first_few

if TYPE_CHECKING:
    from mifuzzy.inference.system import FuzzySystem


def tune(
    system: Path,
    data: Path,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    label: list[str] | None = None,
    freeze: list[str] | None = None,
    weights: Flag = False,
    max_evaluations: int | None = None,
    columns: Columns = Columns(),
    form: Format = Format(),
) -> None:
    """Move a system's sets and conclusions to fit data, and keep its terms and rules.

    Example: mifuzzy tune fan.fis logged.csv -o tuned.fis --freeze heat

    Parameters
    ----------
    system
        A .toml, .fis or .fcl file.
    data
        A table with the system's inputs and the outputs that are wanted.
    output
        The file to write. Its suffix chooses the format.
    label
        The column of each output, in order. By default it has the output's name.
    freeze
        What must not move: variables, terms as heat.cold, rules by number, inputs or outputs.
    weights
        Move the rules' weights too.
    max_evaluations
        The most systems to try. By default 60 for each number that moves.
    """
    import numpy as np

    from mifuzzy.files.models.formats import format_to_write
    from mifuzzy.files.models.saving import save_parts
    from mifuzzy.tuning import search

    check_outputs([output], [system, data])
    given, record = load_before_data("tune", system, data)
    format_to_write(output).write(given, None)  # A refusal should come before the work.
    names = [given.decision.name] if given.decision else [own.name for own in given.outputs]
    labels = split_names(label, names) or names
    if len(labels) != len(names):
        raise MifuzzyError(f"Give --label a column for each output: {first_few(names)}.")
    datasets = [
        read_for_model(data, given, record, columns, form, label=own, labelled=True)
        for own in labels
    ]
    check_outputs([output], datasets[0].paths)
    X, y = datasets[0].bags, np.column_stack([own.y for own in datasets if own.y is not None])
    variables = [own.name for own in (*given.inputs, *given.outputs)]
    frozen = [
        int(part) if part.isdecimal() and part not in variables else part
        for part in split_names(freeze, variables)
    ]
    with Running().context():
        tuned = search.tune(
            given, X, y, freeze=frozen, weights=weights, max_evaluations=max_evaluations
        )
        say(f"On the {counted(len(X), 'case')} that it was tuned to:")
        for name, before, after in zip(
            names, _errors(given, X, y), _errors(tuned, X, y), strict=True
        ):
            measure = "error rate" if given.decision else "RMSE"
            say(f"  {name}: {measure} {before} before, {after} after")
    save_parts(tuned, record, output)  # As after an edit, it still says how to read the data.
    say(f"Wrote {output}.")


def _errors(system: "FuzzySystem", X: Any, y: Any) -> list[str]:
    """Return each output's error over the cases for which it has an answer."""
    import numpy as np

    if system.decision is not None:
        return [f"{(system.classify(X) != y[:, 0]).mean():.4g}"]
    texts = []
    for errors in (system.evaluate(X) - y).T:
        known = errors[~np.isnan(errors)]
        size = f"{np.mean(known**2) ** 0.5:.4g}" if len(known) else "unknown"
        unanswered = len(errors) - len(known)
        texts.append(size + f" (and no answer for {unanswered:,})" * bool(unanswered))
    return texts
