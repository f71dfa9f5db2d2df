"""Bags of instances: one instance matrix, and the offsets at which each bag starts."""

from mifuzzy.bags.collection import Bags
from mifuzzy.bags.inputs import as_bags, check_finite, is_rows, require_numbers
from mifuzzy.bags.stores import InstanceStore

__all__ = ["Bags", "InstanceStore", "as_bags", "check_finite", "is_rows", "require_numbers"]
