"""Diagnostics for Bayesian neural networks, whose chains settle in different but equal modes."""

from mixwell.bnn.functions import FunctionSpace, function_space
from mixwell.bnn.layers import LayerTable, layerwise
from mixwell.bnn.pieces import chainwise_rhat, rhat_kappa

__all__ = [
    "FunctionSpace",
    "LayerTable",
    "chainwise_rhat",
    "function_space",
    "layerwise",
    "rhat_kappa",
]
