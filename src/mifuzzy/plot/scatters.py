"""Pictures of the data itself: instances under their concepts, and rows in their clusters."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike, NDArray

from mifuzzy.bags import Bags, as_bags, require_numbers
from mifuzzy.bags.columns import default_names, find_columns
from mifuzzy.errors import MifuzzyError
from mifuzzy.inference.reading import matched_bags
from mifuzzy.inference.showing import featured_class, system_of
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.norms import T_CONORMS, T_NORMS
from mifuzzy.logic.printing import rule_title
from mifuzzy.logic.rules import And, Antecedent, Condition, Not
from mifuzzy.logic.variables import Variable
from mifuzzy.plot import style
from mifuzzy.plot.scales import Scale
from mifuzzy.plot.subjects import bag_position, two_inputs

_MOST_POINTS = 6000
_MOST_IN_LEGEND = 20
_N_STEPS = 200
_LARGEST = 30  # A marker's area, in square points.
_HALO = [withStroke(linewidth=2.5, foreground="white")]


def concepts(
    model: Any,
    X: Any,
    y: ArrayLike | None = None,
    *,
    features: Sequence[str] = (),
    highlight: int | str | None = None,
    max_rules: int = 12,
    ax: Axes | None = None,
) -> Axes:
    """Draw instances in two features, and over them the region that each rule describes.

    A rule's region is where its conditions on these two features are at least half true. If its
    outline is out of view, a cross marks where they are truest. Categories and gaps lie in bands.

    Parameters
    ----------
    model : FuzzySystem, or fitted rule learner such as FCMI
    X : bags or a table
        Large data is thinned evenly.
    y : array of shape (n_bags,), optional
        Instances take their bag's class as colour and marker, or its number as a shade.
    features : up to two names
        By default those that the rules use most.
    highlight : int or str, optional
        A bag whose instances to circle, by position or by its id as text.
    max_rules : int
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.plot import concepts
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> model = mf.MIMamdaniClassifier(random_state=0).fit(bags, y)
    >>> ax = concepts(model, bags, y, ax=mf.plot.blank_axes())
    """
    system = system_of(model)
    pair = two_inputs(system, features)
    if len(pair) < 2:
        raise MifuzzyError("Concepts are drawn over two features. For one, draw its terms.")
    bags = matched_bags(X, system)
    columns = [system.inputs.index(variable) for variable in pair]
    rows = _thinned(bags)
    cells = bags.take(rows)[:, columns].T
    scales = list(map(Scale.over, pair, cells, strict=True))
    points = np.column_stack([scale.places(cells[i], i) for i, scale in enumerate(scales)])

    ax = style.prepare(ax, 7.2, 5.2)
    handles = _scatter_labelled(ax, points, bags, rows, y, system)
    if highlight is not None:
        position = bag_position(bags, highlight)
        across, up = (s.places(bags[position][:, columns[i]], i) for i, s in enumerate(scales))
        handles[f"bag {bags.ids[position]}"] = ax.scatter(
            across, up, s=130, fc="none", ec=style.GREEN, lw=2
        )
    if _outline_rules(ax, system, scales, max_rules):
        handles["a rule, half true"] = Line2D([], [], color=style.INK, linewidth=1.5)
    scale = (_LARGEST / _size(ax, len(rows))) ** 0.5 if highlight is None else 1
    style.legend(ax, list(handles.values()), list(handles), markerscale=scale)
    scales[0].label(ax.xaxis)
    scales[1].label(ax.yaxis)
    return ax


def memberships(
    X: Any,
    partition: Any,
    *,
    centers: ArrayLike | None = None,
    features: Sequence[str | int] = (),
    ax: Axes | None = None,
) -> Axes:
    """Draw rows in the colour of their main cluster, paler the less they belong to it.

    Parameters
    ----------
    X : a table
    partition : a clusterer fitted on `X`, or memberships of shape (n_rows, n_clusters)
    centers : array of shape (n_clusters, n_features), optional
        By default the clusterer's.
    features : two columns, optional
        By default the first two principal components. One feature is drawn against membership.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.plot import memberships
    >>> rows = [[0.0, 0.0], [0.0, 1.0], [5.0, 5.0], [5.0, 6.0]]
    >>> ax = memberships(rows, mf.FuzzyCMeans(2).fit(rows), ax=mf.plot.blank_axes())
    """
    table = as_bags(X)
    require_numbers(table, "A picture of clusters")
    degrees = np.asarray(getattr(partition, "memberships_", partition))
    if degrees.ndim != 2 or len(degrees) != table.n_instances:
        raise MifuzzyError(
            f"Expected a fitted clusterer, or memberships with a row for each of the "
            f"{table.n_instances:,} rows of X, not shape {degrees.shape}."
        )
    rows = _thinned(table)
    values = table.take(rows)
    names, basis, origin = _view(values, table.feature_names, features)
    main, degree = degrees[rows].argmax(axis=1), degrees[rows].max(axis=1)
    points = np.column_stack([(values - origin) @ basis, degree])[:, :2]

    ax = style.prepare(ax, 7, 5)
    handles = []
    for cluster in range(degrees.shape[1]):
        look: dict[str, Any] = {"marker": style.marker(cluster)}
        color, own = np.array(to_rgb(style.color(cluster))), main == cluster
        faces = 1 - degree[own, None].clip(0, 1) ** 2 * (1 - color)
        ax.scatter(
            points[own, 0],
            points[own, 1],
            s=_size(ax, len(rows)),
            c=faces,
            ec=color,
            linewidths=0.4,
            **look,
        )
        handles.append(Line2D([], [], color=tuple(color), linestyle="", **look))
    centers = getattr(partition, "cluster_centers_", None) if centers is None else centers
    if centers is not None:
        places = (np.asarray(centers) - origin) @ basis
        for cluster, place in enumerate(np.column_stack([places, np.ones(len(places))])[:, :2]):
            ax.annotate(
                str(cluster), place, ha="center", va="center", weight="bold", path_effects=_HALO
            )
    labels = [f"cluster {cluster}" for cluster in range(len(handles))]
    style.legend(ax, handles[:_MOST_IN_LEGEND], labels[:_MOST_IN_LEGEND])
    ax.set(xlabel=names[0], ylabel=[*names, "largest membership"][1])
    ax.set_title("Paler points belong less to their cluster", fontsize="medium")
    return ax


def _thinned(bags: Bags) -> NDArray:
    count = min(bags.n_instances, _MOST_POINTS)
    return np.sort(np.random.default_rng(0).choice(bags.n_instances, count, replace=False))


def _size(ax: Axes, n_points: int) -> float:
    """Return a marker area at which the points leave most of the axes uncovered."""
    box = ax.get_window_extent()
    square_points = box.width * box.height * (72 / ax.figure.dpi) ** 2
    return float(np.clip(0.2 * square_points / n_points, 5, _LARGEST))


def _view(
    values: NDArray, feature_names: Sequence[str] | None, features: Sequence[str | int]
) -> tuple[list[str], NDArray, NDArray]:
    """Return the names of one or two axes, their directions as columns, and their origin."""
    count = values.shape[1]
    if not features and count > 2:
        origin = values.mean(axis=0, dtype=float)
        directions = np.linalg.eigh(np.cov(values.T))[1][:, :-3:-1]
        return ["first principal component", "second principal component"], directions, origin
    names = feature_names or default_names(count)
    columns = find_columns(features or range(count), names, "the table")[:2]
    return [style.literal(names[c]) for c in columns], np.eye(count)[:, columns], np.zeros(count)


def _scatter_labelled(
    ax: Axes, points: NDArray, bags: Bags, rows: NDArray, y: ArrayLike | None, system: FuzzySystem
) -> dict[str, Any]:
    size, (across, up) = _size(ax, len(rows)), points.T
    if y is None:
        return {"instances": ax.scatter(across, up, s=size, color=style.GREY, linewidths=0)}
    classes, codes = np.unique(np.asarray(y), return_inverse=True)
    if codes.size != len(bags):
        raise MifuzzyError(f"y has {codes.size:,} labels, but X has {len(bags):,} bags.")
    owners = codes.ravel()[np.searchsorted(bags.offsets, rows, side="right") - 1]
    decision, title = system.decision, bags.label_column or "label"
    if decision is None and classes.dtype.kind in "iuf" and len(classes) > 2:
        dots = ax.scatter(across, up, s=size, c=classes[owners], cmap=style.RAMP, linewidths=0)
        ax.figure.colorbar(
            dots, cax=ax.inset_axes((1.04, 0, 0.03, 0.7)), label=style.literal(title)
        )
        return {}
    featured = decision and decision.classes[featured_class(decision)]
    is_pair, handles = len(classes) == 2 and featured in classes.tolist(), {}
    for code, label in enumerate(classes.tolist()):
        index = int(label == featured) if is_pair else code
        look: dict[str, Any] = {"color": style.color(index), "marker": style.marker(index)}
        own = owners == code
        dots = ax.scatter(across[own], up[own], s=size, alpha=0.7, linewidths=0, **look)
        if code < _MOST_IN_LEGEND:
            handles[f"{title} {label}"] = dots
    return handles


def _outline_rules(ax: Axes, system: FuzzySystem, scales: list[Scale], max_rules: int) -> int:
    """Outline the first rules that name either feature, and return how many there were."""
    x, y = np.linspace(*ax.get_xlim(), _N_STEPS), np.linspace(*ax.get_ylim(), _N_STEPS)
    grids = zip(scales, (x[None, :], y[:, None]), strict=True)
    plane = {s.variable.name: (s.variable, s.values(places)) for s, places in grids}
    labelled: list[NDArray] = []
    for number, rule in enumerate(system.rules):
        truth = _projected(rule.antecedent, plane, system)
        if truth is None:
            continue
        if len(labelled) == max_rules:
            ax.set_title(f"The first {max_rules} rules that name these features", fontsize="medium")
            break
        truth = np.broadcast_to(truth, (_N_STEPS, _N_STEPS))
        if truth.min() < 0.5 < truth.max():
            look = {"colors": style.INK, "linestyles": style.dashes(len(labelled) // 3)}
            ax.contourf(x, y, truth, [0.5, 2], colors=style.GREY, alpha=0.1, zorder=0)
            places = ax.contour(x, y, truth, [0.5], linewidths=1.5, **look).get_paths()[0].vertices
        else:  # The outline is out of view, as for a rule with many broad conditions.
            rows, columns = np.nonzero(truth == truth.max())
            places = np.array([[np.median(x[columns]), np.median(y[rows])]])
            ax.plot(*places.T, "+", color=style.INK, markersize=11, markeredgewidth=2)
        labelled.append(_roomiest(ax.transLimits.transform(places), labelled))
        ax.annotate(
            style.literal(rule_title(number, rule), 30),
            tuple(labelled[-1]),
            (0, 5),
            xycoords="axes fraction",
            textcoords="offset points",
            ha="center",
            path_effects=_HALO,
        )
    return len(labelled)


def _roomiest(places: NDArray, taken: list[NDArray]) -> NDArray:
    """Return the highest of the places that are clear of the edges and of earlier labels."""
    room = [2 * np.minimum(places, 1 - places).min(axis=1), np.full(len(places), 0.14)]
    room += [np.linalg.norm(places - place, axis=1) for place in taken]
    return places[np.argmax(np.min(room, axis=0) + 0.001 * places[:, 1])]


def _projected(
    antecedent: Antecedent, plane: Mapping[str, tuple[Variable, NDArray]], system: FuzzySystem
) -> NDArray | None:
    """Return an antecedent's truth over the plane, without its conditions on other features."""
    if isinstance(antecedent, Condition):
        if antecedent.variable not in plane:
            return None
        variable, values = plane[antecedent.variable]
        return variable.truths(antecedent, values)
    if isinstance(antecedent, Not):
        inner = _projected(antecedent.part, plane, system)
        return None if inner is None else 1 - inner
    join = (
        T_NORMS[system.conjunction]
        if isinstance(antecedent, And)
        else T_CONORMS[system.disjunction]
    )
    truths = (_projected(part, plane, system) for part in antecedent.parts)
    known = [truth for truth in truths if truth is not None]
    return reduce(join, known) if known else None
