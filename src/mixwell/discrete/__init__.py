"""Diagnostics for draws that are graphs, partitions, inclusion vectors or any other objects."""

from mixwell.discrete._clustering import ClusteringTest, clustering_test
from mixwell.discrete._distances import MetropolisHastings
from mixwell.discrete._maps import MappedDraws, lanfear, nearest_neighbour

__all__ = [
    "ClusteringTest",
    "MappedDraws",
    "MetropolisHastings",
    "clustering_test",
    "lanfear",
    "nearest_neighbour",
]
