"""Diagnostics for draws that are graphs, partitions, inclusion vectors or any other objects."""

from mixwell.discrete.clustering import ClusteringTest, clustering_test
from mixwell.discrete.distances import MetropolisHastings
from mixwell.discrete.maps import MappedDraws, lanfear, nearest_neighbour

__all__ = [
    "ClusteringTest",
    "MappedDraws",
    "MetropolisHastings",
    "clustering_test",
    "lanfear",
    "nearest_neighbour",
]
