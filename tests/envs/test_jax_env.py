import copy
import dataclasses
import gc
import pickle
import sys
import types
import weakref
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from scipy import stats

import morl
from morl.benchmarks import CollectingTraveller
from morl.core.registry import DOMAINS

pytestmark = pytest.mark.slow

SLIPPERY = {"domain": "traveller", "failure": 0.4, "horizon": 6}
NOISY = CollectingTraveller(n_resources=3, failure=0.3, amount_noise=0.5, horizon=6)
UP, RIGHT, DOWN, LEFT = range(4)


@pytest.fixture(autouse=True)
def jax(peer):
    peer("gymnax")
    return peer("jax")


def keys_of(*shape, seed=0):
    import jax

    return jax.random.split(jax.random.key(seed), shape)


def assert_same(ours, theirs):
    import jax

    jax.tree.map(np.testing.assert_array_equal, ours, theirs)


def assert_rounded(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs:
            assert_rounded(ours[key], theirs[key])
    else:
        np.testing.assert_array_equal(ours, np.asarray(theirs).astype(ours.dtype), strict=True)


def assert_plays_as_make_env(instance, steps=20):
    """Both draw from the stream that each key stands for."""
    import jax

    def draw_from(key):
        single._world.rng[0] = np.array(jax.random.key_data(key)).view(np.uint64)[0]

    (env, params), single = morl.make_jax_env(instance), morl.make_env(instance)
    first, *keys = keys_of(steps)
    single.reset(seed=0)
    single.action_space.seed(0)
    single.state = np.zeros_like(single.state)
    draw_from(jax.random.fold_in(first, 0))
    (ours, state), (theirs, info), time = env.reset(first, params), single.reset(), 0
    for key in keys:
        assert_rounded(ours, theirs)
        assert state.time == time
        if (mask := info.get("action_mask")) is not None:
            assert_rounded(state.action_mask, mask)
        action = single.action_space.sample(mask)
        if not instance.simulator.discrete_actions:
            action = action.astype(np.float32)
        draw_from(key)
        ours, state, reward, *ends, extra = env.step(key, state, action, params)
        theirs, paid, *their_ends, info = single.step(action)
        assert_rounded(reward, paid)
        assert_rounded(extra["final_observation"], theirs)
        assert ends == their_ends
        if mask is not None:
            assert_rounded(extra["final_action_mask"], info["action_mask"])
            assert_same(extra["action_mask"], state.action_mask)
        time += 1
        if any(ends):
            (theirs, info), time = single.reset(), 0
        assert np.array(state.words.states).tobytes().startswith(single.state.tobytes())
    return env


@pytest.mark.parametrize("name", morl.domains())
def test_every_domain_plays_as_in_make_env(name):
    instance = DOMAINS[name]().instance(1)
    env = assert_plays_as_make_env(instance.replace(horizon=min(instance.horizon or 8, 8)))
    assert (env.name, env.reward_dim) == (name, instance.n_objectives)


@pytest.mark.parametrize(
    "keys",
    [
        {"domain": "mountain-car", "vector_reward": True},
        {"domain": "traveller", "observability": "partial", "miss_probability": 0.5},
        {"domain": "traveller", "continuous": True, "failure": 0.3},
        {"domain": "traveller", "view": "centred"},
    ],
    ids=["parts", "noisy observations", "continuous", "picture"],
)
def test_so_do_their_other_forms(keys):
    assert_plays_as_make_env(morl.instance_from_dict({**keys, "horizon": 8}))


def test_so_does_a_users_domain(monkeypatch):
    module = types.ModuleType("corridor")
    monkeypatch.setitem(sys.modules, "corridor", module)
    exec((Path(__file__).parents[2] / "examples" / "own_domain.py").read_text(), vars(module))
    assert_plays_as_make_env(module.CorridorInstance(slip=0.5), steps=40)


def test_64_bit_mode_rounds_nothing(jax):
    with jax.enable_x64():
        env = assert_plays_as_make_env(morl.instance_from_dict({"domain": "mountain-car"}), 4)
        seen, _, reward, *_ = env.step(keys_of(), env.reset(keys_of())[1], 0)
        assert seen.dtype == reward.dtype == np.float64


@pytest.mark.parametrize("kind", ["split", "counted", "rbg"])
def test_outcomes_have_their_probabilities(jax, kind):
    count, resource = 20_000, {"x": 1, "y": 0, "type": 0, "reward": [1, 3]}
    env, _ = morl.make_jax_env(SLIPPERY, resources=[resource])
    keys = {
        "split": lambda: keys_of(count),
        "counted": lambda: jax.vmap(jax.random.PRNGKey)(np.arange(count)),
        "rbg": lambda: jax.random.split(jax.random.key(0, impl="rbg"), count),
    }[kind]()
    state = env.reset(keys_of())[1]
    seen, _, rewards, *_ = jax.vmap(lambda key: env.step(key, state, RIGHT))(keys)
    places, counts = np.unique(seen[:, :2], axis=0, return_counts=True)
    assert places.tolist() == [[0, 0], [1, 0], [1, 1], [2, 0]]
    assert stats.chisquare(counts, count * np.array([0.1, 0.7, 0.1, 0.1])).pvalue > 0.001
    paid = np.array(rewards[:, 1])
    assert stats.kstest(paid[paid > 0], stats.uniform(1, 2).cdf).pvalue > 0.001


def test_rules_that_draw_without_saying_so_are_still_random(jax):
    instance = morl.instance_from_dict(SLIPPERY)
    vars(instance)["simulator"] = dataclasses.replace(instance.simulator, deterministic=True)
    env, _ = morl.make_jax_env(instance)
    seen = jax.vmap(lambda key: env.step(key, env.reset(key)[1], RIGHT)[0])(keys_of(4000))
    assert np.mean(seen[:, 0] == 2) == pytest.approx(0.1, abs=0.02)


def test_each_episode_draws_an_instance_and_plays_by_its_rules(jax):
    base = {"domain": "traveller", "width": 9}
    resources = [[{"x": 1, "y": 0, "type": 0, "reward": pay}] for pay in (1, 2, 3)]
    env, params = morl.make_jax_env(
        [{**base, "resources": each, "horizon": 2 + n} for n, each in enumerate(resources)]
    )

    def step(state, key):
        _, after, reward, _, truncated, _ = env.step(key, state, RIGHT, params)
        return after, (state.instance, state.time, reward[1], truncated, after.instance)

    def play(keys):
        return jax.lax.scan(step, env.reset(keys[0], params)[1], keys[1:])[1]

    instance, time, paid, truncated, following = map(np.array, jax.vmap(play)(keys_of(600, 13)))
    assert (paid == (time == 0) * (instance + 1)).all()
    assert (truncated == (time == instance + 1)).all()
    assert (instance == following)[~truncated].all()
    pairs = np.bincount((3 * instance + following)[truncated])
    assert stats.chisquare(np.bincount(instance[:, 0])).pvalue > 0.001
    assert stats.chi2_contingency(pairs.reshape(3, 3)).pvalue > 0.001
    assert params.instances[2].horizon == params.max_steps_in_episode == 4


def test_params_decide_the_instances_and_the_horizon():
    def pay(amount):
        resource = {"x": 1, "y": 0, "type": 0, "reward": amount}
        return morl.make_jax_env({"domain": "traveller", "resources": [resource], "horizon": 1})

    (env, own), (_, other), key = pay(1), pay(7), keys_of()
    _, _, reward, _, truncated, _ = env.step(key, env.reset(key, other)[1], RIGHT, other)
    assert reward[1] == 7 and truncated
    longer = own.replace(max_steps_in_episode=2)
    _, state, _, _, truncated, _ = env.step(key, env.reset(key, longer)[1], RIGHT, longer)
    assert not truncated and env.step(key, state, RIGHT, longer)[4]
    with pytest.raises(morl.InputError, match="a reset with these params"):
        env.step(key, state, RIGHT, other)
    with pytest.raises(morl.InputError, match="spaces differ"):
        env.reset(key, morl.make_jax_env({"domain": "traveller", "width": 9})[1])


def test_a_step_is_pure_even_where_buffers_are_reused(jax):
    env, _ = morl.make_jax_env(NOISY.sample(3))
    keys, actions = keys_of(64), np.arange(64) % 2
    step, state = jax.vmap(env.step), jax.vmap(env.reset)(keys)[1]
    before = jax.tree.map(np.array, state)
    once = step(keys, state, actions)
    both = jax.jit(
        lambda state: (step(keys, state, actions), step(keys, state, 1 - actions), state)
    )
    assert_same(both(state), (once, step(keys, state, 1 - actions), before))
    assert_same(step(keys, before, actions), once)  # JAX may read NumPy's memory where it lies
    with jax.disable_jit():
        first = jax.tree.map(lambda each: each[0], (state, once))
        assert_same(env.step(keys[0], first[0], 0), first[1])
    assert_same(state, before)
    assert_same(jax.jit(step, donate_argnums=1)(keys, state, actions), once)


@pytest.mark.parametrize("source", [NOISY.sample(3), {"domain": "gdl", "horizon": 1}])
def test_any_nesting_of_vmap_gives_what_single_steps_do(jax, source):
    env, _ = morl.make_jax_env(source)
    keys, actions = keys_of(3), np.arange(2)
    states = jax.vmap(env.reset, out_axes=-1)(keys_of(4, seed=1))[1]
    step = jax.vmap(env.step, in_axes=(None, None, 0))
    step = jax.vmap(jax.vmap(step, in_axes=(None, -1, None)), in_axes=(0, None, None))
    nested = jax.tree.map(np.array, step(keys, states, actions))
    for at in np.ndindex(3, 4, 2):
        state = jax.tree.map(lambda each, at=at: np.array(each)[..., at[1]], states)
        single = env.step(keys[at[0]], state, actions[at[2]])
        assert_same(jax.tree.map(lambda each, at=at: each[at], nested), single)


def test_the_way_through_the_host_for_other_devices_gives_the_same(jax, monkeypatch):
    def played():
        env, _ = morl.make_jax_env({"domain": "gdl", "horizon": 2})

        def play(keys):
            def step(state, key):
                seen, state, *rest = env.step(key, state, 1)
                return state, (seen, rest)

            return jax.lax.scan(step, env.reset(keys[0])[1], keys)

        return jax.jit(jax.vmap(jax.vmap(play))), keys_of(2, 3, 5)

    play, keys = played()
    in_place = play(keys)
    monkeypatch.setattr(jax.lax, "platform_dependent", lambda *given, cpu, default: default(*given))
    assert_same(played()[0](keys), in_place)


def test_gradients_stop_at_the_environment(jax):
    env, _ = morl.make_jax_env(SLIPPERY, continuous=True, failure=0)
    key = keys_of()

    def loss(action):
        return env.step(key, env.reset(key)[1], action)[2][0] * action.sum()

    assert jax.grad(loss)(np.array([0.5, 0.5])).tolist() == [-1, -1]


@pytest.mark.parametrize(
    ("source", "action"),
    [
        (SLIPPERY, 4),
        (SLIPPERY, -(2**30)),
        (SLIPPERY, 1.0),
        (SLIPPERY, np.array([0, 1])),
        ({**SLIPPERY, "continuous": True}, np.array([0, np.nan])),
    ],
)
def test_a_bad_action_is_named_and_never_reaches_the_rules(jax, source, action):
    env, _ = morl.make_jax_env(source)
    state = env.reset(key := keys_of())[1]
    with pytest.raises(morl.InputError, match="outside the action space"):
        env.step(key, state, action)
    with pytest.raises(Exception, match=r"outside the action space|an action must be one whole"):
        jax.block_until_ready(jax.jit(env.step)(key, state, action))


def test_a_bad_state_or_key_is_named(jax):
    env, _ = morl.make_jax_env(SLIPPERY)
    state = env.reset(key := keys_of())[1]
    with pytest.raises(morl.InputError, match=r"use jax\.vmap"):
        env.reset(keys_of(2))
    with pytest.raises(morl.InputError, match=r"use jax\.vmap"):
        env.step(key, jax.tree.map(lambda each: each[None], state), 0)
    with pytest.raises(Exception, match="does not come from a reset"):
        jax.block_until_ready(env.step(key, jax.tree.map(lambda each: each + 9, state), 0))


def test_whole_numbers_do_not_wrap_around(jax):
    from morl.envs.pure_batch import _narrow

    with pytest.raises(morl.UnsupportedError, match=r"4294967297 .*jax_enable_x64"):
        _narrow(np.array([[1, 2**32 + 1]]), np.zeros((1, 2), np.int32))


def test_what_cannot_be_offered_is_told_why():
    for source, reason in (
        (morl.instance_from_gymnasium("CartPole-v1"), "keeps its state to itself"),
        (gymnasium.make("CartPole-v1"), "keeps its own state"),
        (NOISY, r"family\.sample"),
        ([], "at least one"),
        ([SLIPPERY, {**SLIPPERY, "width": 9}], "spaces differ"),
    ):
        with pytest.raises(morl.InputError, match=reason):
            morl.make_jax_env(source)


def test_a_compiled_program_keeps_its_instances_alive_and_no_longer(jax):
    env, params = morl.make_jax_env(NOISY.sample(3))
    keys, host = keys_of(50), weakref.ref(params.functions.host)

    def play(env):
        return jax.jit(jax.vmap(lambda key: env.step(key, env.reset(key)[1], UP)))

    compiled = play(env).lower(keys).compile()
    expected = compiled(keys)
    for twin in copy.deepcopy(env), pickle.loads(pickle.dumps(env)):
        assert_same(play(twin)(keys), expected)
    del env, params
    jax.clear_caches()
    gc.collect()
    assert host() is not None
    assert_same(compiled(keys), expected)
    del compiled, expected
    jax.clear_caches()
    gc.collect()
    assert host() is None


@pytest.mark.parametrize("name", ["traveller", "breakable-bottles", "taxi", "tetris", "octopus"])
def test_the_spaces_are_gymnaxs(name):
    from gymnax.environments.spaces import gymnax_space_to_gym_space

    env, params = morl.make_jax_env({"domain": name})
    key, single = keys_of(), morl.make_env({"domain": name})
    seen, state = env.reset(key, params)
    assert env.observation_space(params).contains(seen)
    action = env.action_space(params).sample(key)
    assert env.reward_space(params).contains(env.step(key, state, action, params)[2])
    assert gymnax_space_to_gym_space(env.action_space(params)).shape == single.action_space.shape


def test_gymnaxs_rollouts_and_wrappers_run_on_it():
    from gymnax.experimental.rollout import RolloutWrapper
    from gymnax.wrappers import FlattenObservationWrapper, LogWrapper

    instance = morl.instance_from_dict({"domain": "cart-pole", "horizon": 50})
    env = LogWrapper(FlattenObservationWrapper(morl.make_jax_env(instance)[0]))
    rollouts = RolloutWrapper(lambda push, seen, key: push, env=env)
    returns = rollouts.population_rollout(keys_of(200), np.arange(2))[-1]
    for push in range(2):
        value = morl.evaluate(instance, lambda seen, push=push: push).value
        assert returns[push].mean() == pytest.approx(value[0], abs=0.3)
