"""Diagnostics for Bayesian neural networks, whose chains settle in different but equal modes."""

from mixwell.bnn._functions import FunctionSpace, function_space
from mixwell.bnn._layers import LayerTable, layerwise
from mixwell.bnn._pieces import chainwise_rhat, rhat_kappa

__all__ = [
    "FunctionSpace",
    "LayerTable",
    "chainwise_rhat",
    "function_space",
    "layerwise",
    "rhat_kappa",
]
