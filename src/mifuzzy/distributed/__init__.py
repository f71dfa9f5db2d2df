"""Fitting and predicting on a Dask cluster. It needs the extra `dask`."""

from mifuzzy.distributed.connecting import cluster

__all__ = ["cluster"]
