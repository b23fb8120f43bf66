"""Group search: one animal produces, most scrounge from it, and a few range."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skswarm.core.parameters import SHARE
from skswarm.optimize.continuous.search import POPULATION, Optimizer, Search


@dataclass(frozen=True)
class GroupSearch(Optimizer):
    """The group search optimiser, GSO (He, Wu and Saunders 2009).

    The best member scans three points: ahead, left and right. It moves to a better one, or else
    turns its head, and after several failures turns it back. Each other member either moves
    towards it, or turns and walks at random. A variable that would leave the box stays as it was.

    Parameters
    ----------
    n_particles
        The number of members. An iteration evaluates two more points than that.
    scrounging
        The chance that a member moves towards the best one.

    Notes
    -----
    Departure: the scan and the others' moves are evaluated together, so scroungers head for where
    the producer stood before its scan.
    """

    n_particles: int = 48
    scrounging: float = 0.8

    _allowed: ClassVar = {"n_particles": POPULATION, "scrounging": SHARE}

    def _search(self) -> type[Search]:
        return Group


def directions(angles: np.ndarray) -> np.ndarray:
    """For each row of d - 1 polar angles, the unit vector in d dimensions."""
    vectors = np.ones((len(angles), angles.shape[1] + 1))
    vectors[:, :-1] = np.cumprod(np.cos(angles[:, ::-1]), axis=1)[:, ::-1]
    vectors[:, 1:] *= np.sin(angles)
    return vectors


class Group(Search):
    method: GroupSearch

    def _begin(self, n_starts: int) -> np.ndarray:
        n, d = self.method.n_particles, len(self.lower)
        self.positions = self._scatter(n)
        self.angles = np.full((n, d - 1), math.pi / 4)
        self.patience = round(math.sqrt(d + 1))
        self.max_turn = math.pi / self.patience**2 / 2
        self.reach = math.hypot(*self.width)
        self.producer, self._failures = -1, 0
        return self.positions

    def _propose(self) -> tuple[np.ndarray, np.ndarray]:
        x, angles, rng = self.positions, self.angles, self.rng
        producer = int(self.values.argmin())
        if producer != self.producer or not self._failures:
            self.producer, self._failures, self._first_angles = producer, 0, angles[producer].copy()
        others = np.delete(self._everyone, producer)
        members = np.concatenate([[producer] * 3, others])
        origins = x[members]
        points = origins + self.random(*origins.shape) * (x[producer] - origins)

        aside = self.random(angles.shape[1]) * self.max_turn
        scanned = angles[producer] + np.outer([0, 1, -1], aside)
        points[:3] += rng.standard_normal() * self.reach * directions(scanned)

        rows = 3 + np.flatnonzero(self.random(len(others)) >= self.method.scrounging)
        rangers = members[rows]
        angles[rangers] += self.random(len(rows), angles.shape[1]) * self.max_turn
        lengths = self.patience * self.reach * rng.standard_normal((len(rows), 1))
        points[rows] = origins[rows] + lengths * directions(angles[rangers])
        return np.where((self.lower <= points) & (points <= self.upper), points, origins), members

    def _learn(self, points: np.ndarray, values: np.ndarray) -> None:
        if not self.n_iter:
            self.positions = points
            self.values: np.ndarray = values
            return
        others, producer, best = self.members[3:], self.producer, values[:3].argmin()
        self.positions[others], self.values[others] = points[3:], values[3:]
        if values[best] < self.values[producer]:
            self.positions[producer], self.values[producer] = points[best], values[best]
            self._failures = 0
        elif self._failures + 1 < self.patience:
            self.angles[producer] += self.random(self.angles.shape[1]) * self.max_turn
            self._failures += 1
        else:
            self.angles[producer], self._failures = self._first_angles, 0
