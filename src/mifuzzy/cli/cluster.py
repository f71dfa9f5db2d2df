"""`mifuzzy cluster`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import mifuzzy
from mifuzzy.cli.options import Columns, Flag, Format, Output, Running, read_data
from mifuzzy.cli.outputs import (
    check_outputs,
    check_picture,
    check_table,
    emit_table,
    instance_table,
    save_figure,
)
from mifuzzy.cli.terminal import say
from mifuzzy.errors import MifuzzyError

if TYPE_CHECKING:
    from mifuzzy.bags import Bags
    from mifuzzy.files.data.dataset import Dataset

_ESTIMATORS = {
    "fuzzy": "FuzzyCMeans",
    "possibilistic": "PossibilisticCMeans",
    "relational": "RelationalCMeans",
}


def cluster(
    data: Path,
    /,
    *,
    output: Output = None,
    n_clusters: Annotated[int | Literal["auto"], Parameter(alias="-k")] = "auto",
    m: Annotated[float | Literal["auto"], Parameter(name=("--m", "-m"))] = "auto",
    method: Literal["fuzzy", "possibilistic", "relational"] = "fuzzy",
    scale: Flag = False,
    missing: Literal["error", "median"] = "error",
    label: str | None = None,
    keep: list[str] | None = None,
    centers: Path | None = None,
    plot: Path | None = None,
    seed: int = 0,
    columns: Columns = Columns(),
    form: Format = Format(),
    running: Running = Running(),
) -> None:
    """Cluster the rows of a table, and write each row's membership of each cluster.

    Example: mifuzzy cluster flowers.csv --drop species -k 3 -o memberships.csv

    Parameters
    ----------
    data
        Any data that `fit` reads. Of bags, the instances are clustered.
    output
        The table to write (.csv, .tsv or .parquet). By default, CSV on standard output.
    n_clusters
        How many clusters; auto chooses by the fuzzy silhouette.
    m
        The fuzzifier: 1 is hard c-means; auto is 2, or less where centres would merge.
    method
        Possibilistic memberships need not sum to 1, so an outlier belongs nowhere. Relational
        takes a square table of dissimilarities.
    scale
        Give every feature unit variance first, for columns in different units.
    missing
        Whether an empty cell is an error, or is filled with its column's median.
    label
        A column of known classes. It is no feature, and is copied beside the memberships.
    keep
        Features to accept although they look like the label or the row number.
    centers
        A table to write the centres to, in the data's units.
    plot
        A picture of the memberships to write (.png, .svg or .pdf).
    seed
        The same seed gives the same clusters.
    """
    from mifuzzy.cli.progress import showing_progress
    from mifuzzy.estimators.validation import training_inputs

    outputs = [output, centers, plot]
    check_table(output)
    check_table(centers)
    check_picture(plot)
    check_outputs(outputs, [data])
    if method == "relational" and (scale or centers or plot):
        raise MifuzzyError("Dissimilarities have no features for --scale, --centers or --plot.")
    # The classes of clustered instances may differ within a bag, which a bag's label may not.
    known = {"label" if columns.bag is None else "truth": label}
    dataset = read_data(data, columns, form, missing=missing, keep=keep, **known)
    check_outputs(outputs, dataset.paths)
    say(dataset.describe())
    bags, inputs = training_inputs(dataset.bags, missing)

    model = getattr(mifuzzy, _ESTIMATORS[method])(
        n_clusters, m=m, random_state=seed, n_jobs=running.jobs
    )
    with running.context(), showing_progress("Clustering"):
        middles = _fit(model, bags, scale)
    say(_summary(model))
    if centers is not None:
        table = dict(zip((variable.name for variable in inputs), middles.T, strict=True))
        emit_table(table, centers, "the centres")
    if plot is not None:
        axes = mifuzzy.plot.blank_axes()
        mifuzzy.plot.memberships(bags, model.memberships_, centers=middles, ax=axes)
        save_figure(axes.figure, plot)
    emit_table(_memberships(model, dataset), output, "the memberships")


def _memberships(model: Any, dataset: "Dataset") -> dict[str, Any]:
    bags = dataset.bags
    degrees = {f"membership_{index}": column for index, column in enumerate(model.memberships_.T)}
    labels = dataset.instance_labels
    if labels is None and dataset.y is not None:
        labels = dataset.y.repeat(bags.sizes)
    known = {} if labels is None else {"label": labels}
    return instance_table(bags, {**known, "cluster": model.labels_, **degrees})


def _fit(model: Any, bags: "Bags", scale: bool) -> Any:
    """Fit the model, and return its centres in the data's units if it has any."""
    from sklearn.preprocessing import StandardScaler

    if not scale:
        return getattr(model.fit(bags), "cluster_centers_", None)
    scaler = mifuzzy.PerInstance(StandardScaler())
    model.fit(scaler.fit_transform(bags))
    return scaler.transformer_.inverse_transform(model.cluster_centers_)


def _summary(model: Any) -> str:
    import numpy as np

    sizes = np.bincount(model.labels_, minlength=model.n_clusters_)
    chosen = f", the best of {len(model.validity_scores_)} counts" if model.validity_scores_ else ""
    return (
        f"{model.n_clusters_} clusters{chosen}, with m = {model.m_:.3g}. "
        f"Rows in each: {', '.join(map(str, sizes))}."
    )
