"""Defenses: what an agency does to its tables before it publishes them."""

from defense.accounting import Sensitivity, epsilon_to_rho, rho_to_epsilon, sensitivity
from defense.mechanisms import Gaussian, Laplace, NoDefense
from defense.publishing import DEFENSES, publish
from defense.samplers import discrete_gaussian, discrete_laplace

__all__ = [
    "DEFENSES",
    "Gaussian",
    "Laplace",
    "NoDefense",
    "Sensitivity",
    "discrete_gaussian",
    "discrete_laplace",
    "epsilon_to_rho",
    "publish",
    "rho_to_epsilon",
    "sensitivity",
]
