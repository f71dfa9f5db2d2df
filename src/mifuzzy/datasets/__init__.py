"""Simulated bags whose truth is known, and a way to cut images into bags."""

from mifuzzy.datasets.concepts import ConceptBags, make_concept_bags, make_needle_bags
from mifuzzy.datasets.patches import patch_bags
from mifuzzy.datasets.radar import RadarAlarms, make_radar_alarms
from mifuzzy.datasets.simulated import SimulatedBags

__all__ = [
    "ConceptBags",
    "RadarAlarms",
    "SimulatedBags",
    "make_concept_bags",
    "make_needle_bags",
    "make_radar_alarms",
    "patch_bags",
]
