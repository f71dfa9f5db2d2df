"""What a finished fit has to tell its user, in Python's words and the command's."""

from mifuzzy.clustering.selection import Clustering, Search
from mifuzzy.errors import counted


def about_merging(found: Clustering, search: Search, remedy: str = "") -> str:
    """Say that centres have merged, and how to keep them apart."""
    count, m = len(found.centers), found.run.update.m
    if not remedy and m == 1:
        remedy = "The rows do not support so many clusters: ask for fewer."
    elif not remedy:
        safe = f"{search.safe_m(count, m):g}"
        remedy = f'm={m:g} is too fuzzy for this data. Use m={safe}, or m="auto" (--m {safe}).'
    return (
        f"The centres have merged: only about {count - found.merged} of {count} are distinct. "
        f"{remedy}"
    )


def about_stopping(found: Clustering) -> str:
    """Say that the iterations ran out."""
    return (
        f"The centres were still moving after {found.run.n_iter} iterations. "
        "Raise max_iter (--max-iter)."
    )


def about_outliers(rows: list[int]) -> str:
    """Say which rows were given no weight."""
    shown = ", ".join(map(str, rows[:5])) + (f" and {len(rows) - 5} more" if rows[5:] else "")
    return (
        f"The centres leave out {counted(len(rows), 'row')} far from all the others: "
        f"{shown}, counting from 0. Look there for a wrong value. Every row has "
        "memberships, and trim=False (--no-trim) lets every row count."
    )
