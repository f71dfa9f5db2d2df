"""The address of `mifuzzy.reporting` that the manual of release 0.1 gave."""

from mifuzzy.runtime.progress import reporting as reporting
