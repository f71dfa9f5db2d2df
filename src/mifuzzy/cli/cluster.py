"""`mifuzzy cluster`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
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
from mifuzzy.errors import MifuzzyError, counted, first_few, warn

if TYPE_CHECKING:
    from mifuzzy.bags import Bags
    from mifuzzy.clustering.selection import Clustering, Search, Settings
    from mifuzzy.files.data.dataset import Dataset

# Up to these sizes, NumPy has finished before Numba would have loaded.
_FEW_VALUES, _FEW_MEMBERSHIPS = 2**18, 2**16
_CLUSTERS_IN_A_SEARCH = 32  # What choosing their number costs, in clusters.
# Times the span of a column's middle 90%: values farther out have no part in its scale.
_WILD = 5.0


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
    trim: Annotated[bool, Parameter(negative="--no-trim")] = True,
    max_iter: int = 300,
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
        How many clusters; auto chooses by the fuzzy silhouette and the gaps between them.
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
        Columns to use as features although they would be left out or refused.
    centers
        A table to write the centres to, in the data's units.
    plot
        A picture of the memberships to write (.png, .svg or .pdf).
    trim
        Give no weight to a stray far row that would take a cluster for itself.
    max_iter
        The most iterations to make.
    seed
        The same seed gives the same clusters.
    """
    settings = _settings(n_clusters, m, max_iter, seed, running.jobs)
    if method == "possibilistic" and m == 1:
        raise MifuzzyError("--m must be above 1 for --method possibilistic.")
    outputs = [output, centers, plot]
    check_table(output)
    check_table(centers)
    check_picture(plot)
    check_outputs(outputs, [data])
    if method == "relational" and (scale or centers or plot or missing != "error"):
        raise MifuzzyError(
            "Dissimilarities have no features for --scale, --centers, --plot or --missing."
        )
    # The classes of clustered instances may differ within a bag, which a bag's label may not.
    known: dict[str, Any] = {"label" if columns.bag is None else "truth": label}
    gaps = "keep" if method == "relational" else missing  # No median can stand in for a pair.
    dataset = read_data(data, columns, form, missing=gaps, keep=keep, **known)
    check_outputs(outputs, dataset.paths)
    say(dataset.describe())
    bags = _numbers(dataset.bags, missing)

    small = running.scheduler is None and _is_small(bags, settings)
    with nullcontext() if small else _as_long_work(running):
        found, middles = _fit(bags, method, settings, scale=scale, trim=trim, compiled=not small)
    assigned = found.memberships.argmax(axis=1)
    say(_summary(found, assigned))
    if centers is not None:
        emit_table(_named(middles.T, bags), centers, "the centres")
    if plot is not None:
        axes = mifuzzy.plot.blank_axes()
        mifuzzy.plot.memberships(bags, found.memberships, centers=middles, ax=axes)
        save_figure(axes.figure, plot)
    emit_table(_memberships(found, assigned, dataset), output, "the memberships")


def _settings(n_clusters: Any, m: Any, max_iter: int, seed: int, jobs: int | None) -> "Settings":
    from mifuzzy.clustering.selection import Settings
    from mifuzzy.estimators.options import Number, Whole, check_option

    check_option("--n-clusters", n_clusters, ("auto", Whole(1)))
    check_option("--m", m, ("auto", Number(1)))
    check_option("--max-iter", max_iter, (Whole(1),))
    check_option("--seed", seed, (Whole(0),))
    n_clusters, m = (None if value == "auto" else value for value in (n_clusters, m))
    return Settings(n_clusters, m, max_iter=max_iter, seed=seed, n_jobs=jobs)


def _numbers(bags: "Bags", missing: str) -> "Bags":
    """Return the features, with any gaps filled as asked. Categories have no distances."""
    if bags.categories:
        names = [name for name, values in _named(bags.categories, bags).items() if values]
        raise MifuzzyError(
            f"Column {first_few(names)} holds categories, and clustering takes numbers only. "
            "Leave it out with --drop, copy it beside the memberships with --label or "
            "--instance, or give each of its values a column of 0 and 1."
        )
    if missing == "error":
        return bags
    from mifuzzy.estimators.validation import training_inputs

    return training_inputs(bags, missing)[0]


def _is_small(bags: "Bags", settings: "Settings") -> bool:
    memberships = bags.n_instances * (settings.n_clusters or _CLUSTERS_IN_A_SEARCH)
    return bags.n_instances * bags.n_features <= _FEW_VALUES and memberships <= _FEW_MEMBERSHIPS


@contextmanager
def _as_long_work(running: Running) -> Iterator[None]:
    from mifuzzy.cli.progress import showing_progress

    with running.context(), showing_progress("Clustering"):
        yield


def _fit(
    bags: "Bags", method: str, settings: "Settings", *, scale: bool, trim: bool, compiled: bool
) -> tuple["Clustering", Any]:
    """Return the clusters, and their centres in the data's units if they have any."""
    from mifuzzy.clustering.outliers import fit_trimmed
    from mifuzzy.clustering.points import Points
    from mifuzzy.clustering.possibilistic import fit_possibilistic
    from mifuzzy.clustering.relations import Relations
    from mifuzzy.clustering.selection import Search
    from mifuzzy.runtime.threads import single_threaded_blas

    scales = _scales(bags) if scale else 1.0
    with single_threaded_blas(numpy_only=True):  # The estimators would load scikit-learn.
        if method == "relational":
            space: Any = Relations(bags.read(0, bags.n_instances))
        else:
            rows = bags.map_rows(lambda rows: rows / scales, bags.feature_names) if scale else bags
            space = Points.to_fit(rows, None, settings.n_jobs, compiled)
        search = Search(space, settings)
        if method == "possibilistic":
            found = fit_possibilistic(search, compete=True)
        else:
            found = fit_trimmed(search) if trim else search.fit()
        _warn(found, search, bags)
    return found, None if method == "relational" else space.units.leave(found.centers) * scales


def _scales(bags: "Bags") -> Any:
    """Return each feature's standard deviation, without values so wild as to flatten the rest."""
    import numpy as np

    from mifuzzy.estimators.validation import sample_instances

    rows, scales = sample_instances(bags)[0], []
    for column in rows.T:
        known = np.sort(column[np.isfinite(column)].astype(np.float64))
        low, high = known[[len(known) // 20, -1 - len(known) // 20]] if len(known) else (0, 0)
        if reach := _WILD * (high - low):
            known = known[(known >= low - reach) & (known <= high + reach)]
        scales.append(known.std() if len(known) and known[0] < known[-1] else 1.0)
    return np.array(scales, np.promote_types(rows.dtype, np.float32))


def _warn(found: "Clustering", search: "Search", bags: "Bags") -> None:
    from mifuzzy.clustering import advice

    if len(found.outliers):
        rows = found.outliers if bags.source_rows is None else bags.source_rows[found.outliers]
        warn(advice.about_outliers(sorted(rows.tolist())))
    if found.merged:
        warn(advice.about_merging(found, search))
    elif not found.run.converged:
        warn(advice.about_stopping(found))


def _named(columns: Any, bags: "Bags") -> dict[str, Any]:
    from mifuzzy.bags.columns import default_names

    return dict(zip(bags.feature_names or default_names(bags.n_features), columns, strict=True))


def _memberships(found: "Clustering", assigned: Any, dataset: "Dataset") -> dict[str, Any]:
    bags = dataset.bags
    degrees = {f"membership_{index}": column for index, column in enumerate(found.memberships.T)}
    labels = dataset.instance_labels
    if labels is None and dataset.y is not None:
        labels = dataset.y.repeat(bags.sizes)
    known = {} if labels is None else {"label": labels}
    return instance_table(bags, {**known, "cluster": assigned, **degrees})


def _summary(found: "Clustering", assigned: Any) -> str:
    import numpy as np

    sizes, update = np.bincount(assigned, minlength=len(found.centers)), found.run.update
    chosen = f", the best of {len(found.scores)} counts" if len(found.scores) > 1 else ""
    return (
        f"{counted(len(sizes), 'cluster')}{chosen}, with m = {update.typical_m or update.m:.3g}. "
        f"Rows in each: {', '.join(map(str, sizes))}."
    )
