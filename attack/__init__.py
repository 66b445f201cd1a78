"""Reconstruction attacks. They see a release and nothing else."""

from attack.export import export_programs
from attack.reconstruction import reconstruct
from attack.settings import METHODS
from attack.warm_up import warm_up

__all__ = ["METHODS", "export_programs", "reconstruct", "warm_up"]
