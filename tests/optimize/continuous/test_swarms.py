"""What sets each particle swarm apart, against plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skswarm.core.jit.random import uniform
from skswarm.optimize import (
    BestNeighbor,
    Constricted,
    FullyInformed,
    Hierarchy,
    LinearInertia,
    ParticleSwarm,
    Ring,
    Thinning,
    VonNeumann,
    minimize,
    optimizer,
)
from skswarm.optimize.continuous.draws import fill_uniform
from skswarm.optimize.continuous.particle_swarm import fill_logistic
from skswarm.optimize.continuous.swarm import fly, read_neighbours
from skswarm.optimize.continuous.velocity import constriction, learning_chances

BOX = [(-10, 10)] * 4


def bowl(X):
    return ((X - 1) ** 2).sum(axis=-1)


def advanced(method, n_iter=3, bounds=BOX, max_evals=10_000, fun=bowl):
    swarm = optimizer(method).start(bounds, max_evals, rng=0)
    for _ in range(n_iter):
        swarm.tell(fun(swarm.ask()))
    return swarm


def coming(swarm, *shape):
    """The random numbers that the swarm will draw next."""
    out = np.empty(shape)
    fill_uniform(swarm.stream.copy(), out.reshape(-1))
    return out


def sets(table):
    return [set(row) - {-1} for row in table.tolist()]


def test_a_batch_of_random_numbers_continues_the_stream():
    stream, twin, out = np.array([7], np.uint64), np.array([7], np.uint64), np.empty(37)
    fill_uniform(stream, out)
    assert list(out) == [uniform(twin) for _ in out]
    assert stream == twin


@pytest.mark.parametrize(
    ("name", "inertia", "cognitive", "social", "least"),
    [
        ("pso", 1, 2, 2, 0),
        ("ldpso", 0.9 - 0.5 / 4, 2, 2, 0),
        ("lipso", 0.4 + 0.5 / 4, 2, 2, 0.5),
        ("cpso", 0.729844, 1.49618, 1.49618, 0),
        ("hpso-tvac", 0, 2.0, 1.0, 0),
    ],
)
def test_a_step_a_quarter_through_the_budget(name, inertia, cognitive, social, least):
    swarm = advanced(name, max_evals=480)
    x, v, p = swarm.positions.copy(), swarm.velocities.copy(), swarm.best_positions
    first, second = coming(swarm, 2, *x.shape)
    v = (
        inertia * v
        + (least + (cognitive - least) * first) * (p - x)
        + (least + (social - least) * second) * (swarm.best_x - x)
    )
    top = 20 * optimizer(name).max_velocity
    expected = np.clip(x + np.clip(v, -top, top), -10, 10)
    assert_allclose(swarm.ask()[v != 0], expected[v != 0], atol=1e-4)


def test_constriction_is_an_inertia():
    chi = constriction(4.1)
    assert chi == pytest.approx(0.7298, abs=5e-5)
    twin = ParticleSwarm(velocity=BestNeighbor(chi * 2.05, chi * 2.05), inertia=chi)
    assert_allclose(advanced("cpso", 10).positions, advanced(twin, 10).positions, atol=1e-9)


def test_personal_bests_are_the_best_points_that_each_particle_was_told():
    swarm, told = advanced("clpso", 0), [[] for _ in range(40)]
    for _ in range(30):
        X, before = swarm.ask(), swarm.best_values.copy()
        for member, x in zip(swarm.members, X, strict=True):
            told[member].append(x)
        swarm.tell(bowl(X))
        assert (swarm.improved == (swarm.best_values < before)).all()
    assert (swarm.best_positions == [min(points, key=bowl) for points in told]).all()


@pytest.mark.parametrize(
    ("rebound", "places", "speeds"),
    [(0.0, [5, 10, 0, 5], [4, 0, 0, 0]), (1.0, [5, 8, 2, 5], [4, -3, 4, 0])],
)
def test_speed_limits_and_walls(rebound, places, speeds):
    x, v = np.array([[1.0, 9, 2, 5]]), np.array([[7.0, 3, -9, np.nan]])
    fly(x, v, np.array([[0.0] * 4, [10] * 4, [4] * 4]), rebound)
    assert (x.tolist(), v.tolist()) == ([places], [speeds])


def test_a_bit_is_set_by_its_velocity_whatever_it_was():
    speeds = np.array([-50, -1, 0, 2, 50])
    method = replace(
        optimizer("binary", 10_000), velocity=lambda swarm, _: np.tile(speeds, (10_000, 1))
    )
    bits = advanced(method, 2, [(0, 1)] * 5, 10**6).ask()
    assert_allclose(bits.mean(axis=0), 1 / (1 + np.exp(-speeds.clip(-6, 6))), atol=0.025)
    assert bits[:, 0].sum() > 0  # the speed limit keeps every bit alive


def test_inertia_can_have_a_schedule_of_its_own():
    inertia = LinearInertia(0.9, 0.4, n_iter=10)
    found = [inertia(advanced("cpso", n_iter)) for n_iter in (0, 4, 10, 20)]
    assert found == pytest.approx([0.9, 0.7, 0.4, 0.4])


@pytest.mark.parametrize(("constricted", "chi"), [(True, 0.7298438), (False, 1)])
def test_a_fully_informed_particle_hears_every_neighbour(constricted, chi):
    rows = [[1, 2, 3], [0], [], [3, 1]]
    rule = FullyInformed(4.1, constricted)
    swarm = advanced(ParticleSwarm(4, rule, topology=lambda swarm: rows))
    x, p, draws = swarm.positions, swarm.best_positions, coming(swarm, 3, 4, 4)
    expected = 0.5 * swarm.velocities
    for i, row in enumerate(rows):
        for place, other in enumerate(sorted(row, reverse=True)):
            expected[i] += 4.1 * draws[place, i] * (p[other] - x[i]) / len(row)
    assert_allclose(rule(swarm, 0.5), chi * expected, rtol=1e-6)


@pytest.mark.parametrize(("progress", "limit"), [(0, 10), (1, 1)])
def test_hpso_restarts_only_the_components_that_have_stopped(progress, limit):
    swarm = advanced(optimizer("hpso-tvac", 500), 2)
    swarm.positions[:] = swarm.best_positions[:] = 0
    swarm.positions[:, 0], swarm.progress = 1e-9, progress
    v = swarm.method.velocity(swarm, 0)
    assert abs(v[:, 0]).max() < 1e-8
    assert_allclose([v[:, 1:].min(), v[:, 1:].max()], [-limit, limit], rtol=0.03)


def test_rings_and_grids():
    assert sets(Ring().layout(5))[0] == {4, 0, 1}
    assert sets(Ring(2, include_self=False).layout(7))[6] == {4, 5, 0, 1}
    assert Ring(9).layout(4).shape == (4, 4)
    assert sets(VonNeumann().layout(100))[9] == {9, 8, 0, 19, 99}
    for n in (11, 12, 14, 40):
        table = sets(VonNeumann(include_self=False).layout(n))
        assert all(len(row) == 4 and all(i in table[j] for j in row) for i, row in enumerate(table))


def test_a_leader_is_the_best_neighbour():
    rows = [[1, 2, 3], [0], [], [3, 1], [0, 1, 2, 3, 4]]
    swarm = advanced(ParticleSwarm(5, topology=lambda swarm: rows))
    expected = [min(row or [i], key=swarm.best_values.__getitem__) for i, row in enumerate(rows)]
    assert list(swarm.leaders()) == expected


def test_frankenstein_s_swarm_thins_to_a_ring():
    swarm, counts = advanced(ParticleSwarm(7, topology=Thinning(n_iter=8)), 1), []
    for _ in range(11):
        swarm.tell(bowl(swarm.ask()))
        table = sets(swarm.neighbours)
        assert all(i in table[j] for i, row in enumerate(table) for j in row)
        counts.append((sum(map(len, table)) - 7) // 2)
    assert counts == [21, 16, 16, 12, 12, 9, 9, 7, 7, 7, 7]
    assert table == sets(Ring().layout(7))


def test_a_good_particle_climbs_one_level_an_iteration_and_a_bad_one_sinks_at_once():
    tree = Hierarchy(degree=1)
    swarm = advanced(ParticleSwarm(4, topology=tree), 1)
    swarm.best_values[:] = [9, 1, 2, 0]
    parents = [tree(swarm).ravel().tolist() for _ in range(3)]
    assert parents == [[3, 1, 1, 2], [2, 1, 3, 1], [2, 3, 1, 3]]  # 1230, 1320, 3120 from the top


def test_the_hierarchy_narrows_and_keeps_every_particle():
    swarm, widths = advanced(ParticleSwarm(40, topology=Hierarchy(every=2)), 1), []
    for _ in range(15):
        swarm.tell(bowl(swarm.ask()))
        parents = ancestors = swarm.neighbours.ravel()
        for _ in range(40):
            ancestors = parents[ancestors]
        assert len(set(ancestors)) == 1
        widths.append(np.bincount(np.delete(parents, ancestors[0])).max())
    assert widths[::2] == [20, 17, 14, 11, 8, 5, 2, 2]


def test_clpso_learns_each_variable_from_a_tournament_s_winner():
    swarm = advanced(optimizer("clpso", 20), 1, [(-10, 10)] * 3000)
    swarm.ask()
    exemplars, ranks = swarm.memory["exemplars"], swarm.best_values.argsort().argsort()
    chances = 0.5 * (np.exp(5 * np.arange(20) / 19) - 1) / (np.exp(5) - 1)
    assert_allclose(learning_chances(20), chances, atol=1e-12)
    borrowed = exemplars != np.arange(20)[:, np.newaxis]
    wins = (2 * (19 - ranks) + 1) / 400  # the chance of being the better of two draws
    assert_allclose(borrowed.mean(axis=1), chances * (1 - wins), atol=0.04)
    assert ranks[exemplars[borrowed]].mean() == pytest.approx(wins @ ranks, abs=0.5)
    assert borrowed[0].sum() <= 1

    swarm.memory["failures"][:] = 0
    x, draws = swarm.positions, coming(swarm, 20, 3000)
    guides = swarm.best_positions[exemplars, np.arange(3000)]
    expected = 0.7 * swarm.velocities + 1.49445 * draws * (guides - x)
    assert_allclose(swarm.method.velocity(swarm, 0.7), expected, atol=1e-12)


def test_clpso_keeps_its_exemplars_until_five_failures():
    method = replace(optimizer("clpso"), boundary="clamp")
    swarm, chosen = advanced(method, 1, [(-10, 10)] * 50), []
    for iteration in range(1, 12):
        values = np.full(len(swarm.ask()), np.inf)
        values[38] = -iteration
        swarm.tell(values)
        chosen.append(swarm.memory["exemplars"].copy())
    changed = np.diff(chosen, axis=0).any(axis=2)
    assert list(np.flatnonzero(changed[:, 39])) == [4, 9]
    assert not changed[:, 38].any()


def test_clpso_neither_clamps_nor_evaluates_a_particle_outside():
    swarm = advanced("clpso", 1)
    swarm.positions[7, 0] = 100
    swarm.ask()
    assert 7 not in swarm.members
    assert swarm.positions[7, 0] >= 96


def test_the_chaotic_swarm_starts_on_an_orbit_and_stays_on_it():
    swarm = advanced("chaotic", 0, [(0, 1)] * 4)
    for z in (swarm.ask().ravel(), swarm.random(100)):
        assert_allclose(z[1:], 4 * z[:-1] * (1 - z[:-1]), atol=1e-12)
    assert swarm.random(1)[0] == pytest.approx(4 * z[-1] * (1 - z[-1]))


@pytest.mark.parametrize("z", [0.0, 0.25, 0.5, 0.75, 1.0])
def test_a_collapsed_orbit_starts_again(z):
    out = np.empty(50)
    fill_logistic(z, np.array([1], np.uint64), out)
    assert len(set(out)) == 50


def test_parts_in_plain_python_match_the_built_in_ones():
    def ring(swarm):
        return [[(i - 1) % 40, i, (i + 1) % 40] for i in range(40)]

    def velocity(swarm, inertia):
        x, p = swarm.positions, swarm.best_positions
        first, second = 2.05 * swarm.random(2, *x.shape)
        pull = first * (p - x) + second * (p[swarm.leaders()] - x)
        return constriction(4.1) * (inertia * swarm.velocities + pull)

    own = ParticleSwarm(40, velocity, lambda swarm: 1 - swarm.progress, ring)
    built_in = ParticleSwarm(40, Constricted(), LinearInertia(1, 0), Ring())
    assert_allclose(advanced(own, 8).positions, advanced(built_in, 8).positions, atol=1e-9)


@pytest.mark.parametrize("table", [[[0], [2]], [[0], [-2]], [[0]] * 3, np.eye(2), np.eye(2) > 0])
def test_a_wrong_topology_is_refused(table):
    with pytest.raises(ValueError, match="topology"):
        read_neighbours(table, 2)


def test_a_wrong_velocity_rule_is_refused():
    with pytest.raises(ValueError, match=r"velocity rule must return .*\(40, 4\)"):
        minimize(bowl, BOX, ParticleSwarm(velocity=lambda swarm, inertia: None))
