"""Each policy's update, worked by hand, and the rules of choice."""

import dataclasses
import json

import numpy as np
import pytest

from skswarm.core.jit.random import spawn_streams
from skswarm.optimize import pheromone
from skswarm.optimize.choice import Choice, choose, roulette
from skswarm.optimize.pheromone import (
    AntQ,
    AntSystem,
    BestWorst,
    ColonySystem,
    Elitist,
    HyperCube,
    MaxMin,
    MovingMean,
    Multiplicative,
    PopulationBased,
    Solution,
    Trail,
)

POLICIES = [getattr(pheromone, name) for name in pheromone.__all__]
POLICIES = [kind for kind in POLICIES if pheromone.PheromonePolicy in kind.__mro__[1:]]


def ant(components, cost):
    return Solution(np.array(components, int), cost, 1 / cost)


GOOD, FAIR, POOR = ant([0, 1], 2), ant([1, 2], 4), ant([2, 3], 5)


def after(policy, *iterations, shape=5, **scale):
    trail = Trail(policy, shape, **{"quality": 0.5, "n_ants": 2, "n_steps": 2, "rng": 0, **scale})
    for ants in iterations:
        trail.learn(ants)
    return trail


def near(*levels):
    return pytest.approx(np.array(levels))


def test_in_the_ant_system_every_ant_deposits():
    assert after(AntSystem(), [FAIR, GOOD]).levels == near(1, 1.25, 0.75, 0.5, 0.5)


def test_elitists_follow_the_best_of_the_run():
    # 1 -> [2, 2, .5, .5, .5]; then half of that, 0.2 from the ant and 2 × 0.5 from the elitists.
    assert after(Elitist(), [GOOD], [POOR]).levels == near(2, 2, 0.45, 0.45, 0.25)


def test_the_colony_system_touches_only_the_best_of_the_run():
    levels = after(ColonySystem(0.5), [GOOD], [POOR]).levels
    assert levels == near(0.4375, 0.4375, 0.25, 0.25, 0.25)


def test_ant_q_rewards_the_best_of_the_iteration():
    levels = after(AntQ(0.5), [GOOD], [POOR, ant([4], 9)]).levels
    assert levels == near(2.625, 2.625, 1.125, 1.125, 0.25)


def test_max_min_starts_at_the_top_and_alternates_its_leader():
    policy = MaxMin(0.5, p_best=None, best_every=3)
    assert after(policy).levels == near(1, 1, 1, 1, 1)
    assert after(policy, [GOOD, FAIR], [POOR]).levels == near(0.5, 0.5, 0.45, 0.45, 0.25)
    assert after(policy, [GOOD], [POOR], [POOR]).levels == near(0.75, 0.75, 0.25, 0.25, 0.25)


def test_max_min_tightens_to_the_best_since_the_restart():
    trail = after(MaxMin(1, None, tighten=True, patience=None), [GOOD])
    led = []
    for _ in range(259):
        trail.learn([POOR])
        led += [trail.age] * bool(trail.levels[0] > trail.levels[2])
    ranges = (25, 76, 5), (78, 126, 3), (126, 251, 2), (251, 261, 1)
    assert led == [age for span in ranges for age in range(*span)]


def test_max_min_s_lower_bound_gives_the_best_solution_its_chance():
    policy = MaxMin(0.1, p_best=0.05)
    low, high = policy.bounds(after(policy, [GOOD], n_steps=30, n_options=8))
    assert high == pytest.approx(5)
    assert (high / (high + 7 * low)) ** 30 == pytest.approx(0.05)


def test_max_min_restarts_only_when_stale_and_no_longer_branching():
    policy = MaxMin(0.5, p_best=None, best_every=None, patience=10)
    assert after(policy, *[[GOOD]] * 10).levels == near(1, 1, 0.25, 0.25, 0.25)
    restarted = after(policy, *[[GOOD]] * 11)
    assert restarted.levels == near(1, 1, 1, 1, 1)
    assert (restarted.best, restarted.age) == (GOOD, 0)
    assert after(dataclasses.replace(policy, evaporation=0.01), *[[GOOD]] * 20).age == 20


def test_max_min_converges_on_a_quality_as_ant_miner_plus_needs():
    policy, rule = MaxMin(0.15, initial=1, best_every=None), Solution(np.array([1, 5]), -1.2, 0.12)
    trail = after(policy, [rule], shape=(2, 3), n_options=20)
    assert not policy.converged(trail)
    for _ in range(40):
        trail.learn([rule])
    assert policy.converged(trail)
    assert trail.levels[[0, 1], [1, 2]] == near(0.8, 0.8)


def test_max_min_updates_a_bare_array():
    trail = np.array([[1.0, 1.0], [0.1, 2.0]])
    MaxMin(0.5).update(trail, np.array([0, 0, 3]), np.array([0.1, 0.2, 5.0]), (0.2, 3.0))
    assert trail == pytest.approx(np.array([[0.8, 0.5], [0.2, 3.0]]))


def test_ants_rewards_and_punishes_against_the_moving_mean():
    # The mean is 3 and the bound 1, so costs of 2, 4 and 5 add 0.5, -0.5 and -1.
    trail = after(MovingMean(window=2), [GOOD, FAIR], lower_bound=1)
    assert trail.levels == near(1.5, 1, 0.5, 1, 1)
    trail.learn([POOR, POOR])
    assert trail.levels == near(1.5, 1, 0.001, 0.001, 1)
    trail.learn([GOOD])
    assert trail.levels == near(2.25, 1.75, 0.001, 0.001, 1)


def test_the_worst_ant_s_own_components_evaporate_twice():
    levels = after(BestWorst(0.5), [GOOD, FAIR]).levels
    assert levels == near(0.625, 0.625, 0.0625, 0.125, 0.125)
    assert after(BestWorst(0.5), [GOOD, FAIR], [GOOD, GOOD]).levels == near(*[0.25] * 5)


def test_best_worst_mutates_more_as_the_budget_goes():
    plain = after(BestWorst(0.5), [GOOD, FAIR], shape=10_000, n_steps=200)
    late = after(BestWorst(0.5), shape=10_000, n_steps=200)
    late.learn([GOOD, FAIR], spent=0.5)
    change = late.levels - plain.levels
    assert 25 <= np.count_nonzero(change) <= 30
    assert change[change > 0] == pytest.approx(4 * 0.5 * plain.levels[0])
    assert change.min() < 0 < late.levels.min()


def test_a_population_forgets_its_oldest_member():
    policy = PopulationBased(size=2)
    assert after(policy, [GOOD], [FAIR], n_steps=6).levels == near(0.6, 1, 0.6, 0.2, 0.2)
    assert after(policy, [GOOD], [FAIR], [POOR], n_steps=6).levels == near(0.2, 0.6, 1, 0.6, 0.2)


@pytest.mark.parametrize(("level", "share"), [(0.5, 0), (0.25, 1 / 3), (0.15, 2 / 3), (0.05, 1)])
def test_the_hyper_cube_shifts_its_guide_as_it_converges(level, share):
    trail = after(HyperCube(), [GOOD])
    trail.levels[:] = level
    trail.learn([POOR])
    assert trail.levels == near(*0.9 * level + 0.1 * np.repeat([share, 1 - share, 0], [2, 2, 1]))


def test_the_hyper_cube_turns_to_the_best_of_the_run_and_then_restarts():
    trail = after(HyperCube(), [GOOD])
    trail.restart(0.001)
    trail.learn([POOR])
    assert trail.levels == near(0.1009, 0.1009, 0.001, 0.001, 0.001)
    trail.levels[:] = 0.999
    trail.learn([POOR])
    assert trail.levels == near(*[0.5] * 5)


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (Multiplicative(), np.array([[1.5, 1.5], [1, 1]]) / 5),
        (Multiplicative(0.1, saturate=True), np.array([[37, 37], [30, 30]]) / 134),
        (Multiplicative(by_row=True), np.full((2, 2), 0.5)),
    ],
)
def test_ant_miner_multiplies_and_normalises(policy, expected):
    assert after(policy, [GOOD, POOR], shape=(2, 2)).levels == pytest.approx(expected)


@pytest.mark.parametrize("kind", POLICIES)
def test_a_policy_is_plain_data_and_survives_odd_iterations(kind):
    policy = kind()
    assert kind(**json.loads(json.dumps(dataclasses.asdict(policy)))) == policy
    failed, empty = Solution(np.array([4]), np.nan, np.nan), Solution(np.array([], int), 1, 0)
    assert (after(policy, [failed], []).levels == after(policy).levels).all()
    levels = after(policy, [empty], *[[GOOD, failed, POOR]] * 1200, shape=(1, 2, 3)).levels
    assert np.isfinite(levels).all()
    assert levels.min() > 0 or kind is Multiplicative
    with pytest.raises(IndexError, match="from 0 to 4"):
        after(policy, [ant([5], 1)])


@pytest.mark.parametrize("kind", [*POLICIES, Choice])
def test_every_setting_is_checked(kind):
    for field in dataclasses.fields(kind):
        with pytest.raises(ValueError, match=f"{field.name} must be"):
            kind(**{field.name: -85})


def test_roulette_draws_in_proportion_and_never_a_zero():
    weights = np.array([0.0, 1, 0, 3, 6, 0])
    stream = spawn_streams(np.random.SeedSequence(0), 1)[0]
    drawn = np.bincount([roulette(weights.cumsum(), stream) for _ in range(20_000)], minlength=6)
    assert drawn / 20_000 == pytest.approx(weights / 10, abs=0.02)
    assert not drawn[weights == 0].any()


def test_a_greedy_share_of_choices_takes_the_heaviest():
    stream = spawn_streams(np.random.SeedSequence(0), 1)[0]
    drawn = np.bincount([choose(np.array([1.0, 6, 3]), 0.5, stream) for _ in range(20_000)])
    assert drawn / 20_000 == pytest.approx([0.05, 0.8, 0.15], abs=0.02)
    assert [choose(np.zeros(3), greediness, stream) for greediness in (0.0, 1.0)] == [-1, -1]
