"""The attack on a shard of exact tables, from its equations to checked records."""

from dataclasses import dataclass

import numpy as np

from attack.arrays import starts_of
from attack.classes import Classes
from attack.exact.model import Model
from attack.exact.solve import solve_system
from attack.exact.system import System, build_system
from attack.exact.verify import Verifier
from attack.guess import Found, Options, PointMenu, deal
from attack.search.parts import Parts
from attack.settings import Settings
from attack.shards import units
from censuslab import Release, Status


@dataclass(frozen=True, eq=False)
class ExactAttack:
    model: Model
    menu: PointMenu
    verifier: Verifier
    settings: Settings

    @classmethod
    def of(cls, release: Release, classes: Classes, settings: Settings) -> "ExactAttack":
        model = Model.of(release, classes)
        return cls(model, PointMenu.of(classes), Verifier.of(release.tables), settings)

    def __call__(self, shard: Release, rng: np.random.Generator) -> Found:
        unit = units(shard)
        system = build_system(self.model, shard)
        parts = Parts.of(system.matrix, system.rhs, system.upper)
        values, status = solve_system(system, parts, len(unit.ids), self.settings, rng)
        block, point = self._records(system, values)
        # The equations imply every cell unless the cells disagree among themselves.
        wrong = self.verifier.wrong_units(shard, block, point)
        status[wrong & (status < Status.TIMED_OUT)] = Status.INFEASIBLE
        return Found(block, point, status[unit.of_block])

    def _records(self, system: System, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each record's block and point. A link's details are dealt out to its persons."""
        classes, links = self.model.classes, self.model.links
        counts = values[: len(system.persons.kind)]
        block, kind = (np.repeat(column, counts) for column in system.persons)
        fine = classes.fine.class_of[classes.block.first_points[kind]]
        total = np.repeat(system.person_total, counts)
        linked = np.flatnonzero(total >= 0)
        if len(linked):
            stock = values[len(values) - len(system.details.kind) :]
            options = Options(starts_of(system.detail_total, len(system.totals.kind)), stock)
            dealt = deal(block[linked], kind[linked], total[linked], options, stock=True)
            detail_points = links.detail_points[system.details.kind[dealt]]
            fine[linked] = classes.fine_class(kind[linked], classes.upper.class_of[detail_points])
        return block, self.menu.choose(block, fine)
