"""Any domain in gymnax's form. Its own kernels do the work, on the host."""

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from gymnax.environments import environment, spaces

from morl.core.instance import Instance
from morl.core.seeds import whole_number
from morl.core.world import CLOCK
from morl.envs.batch import Batch
from morl.envs.jax_calls import call_host
from morl.envs.pure_batch import Outputs, PureBatch
from morl.envs.sequence import check_same_spaces, joint_reward_space
from morl.errors import InputError


class State(struct.PyTreeNode):  # type: ignore[misc]
    """Where one environment stands. Under `vmap`, its properties have the batch's axes."""

    words: Batch
    mask: jax.Array | None  # only where the rules have masks
    n_actions: int = struct.field(pytree_node=False)  # 0 where actions are continuous
    fingerprint: str = struct.field(pytree_node=False)

    @property
    def action_mask(self) -> jax.Array:
        """Which of the discrete actions are legal now."""
        if self.mask is None:
            return jnp.ones((*self.time.shape, self.n_actions), bool)
        return self.mask

    @property
    def time(self) -> jax.Array:
        """The steps taken in this episode."""
        return jnp.asarray(self.words.counters[..., 2 * CLOCK], jnp.int32)

    @property
    def instance(self) -> jax.Array:
        """The place in `params.instances` of the instance being played."""
        return jnp.asarray(self.words.playing[..., 0], jnp.int32)


class _Functions:
    """The jitted reset and step of some instances. JAX's caches for them go when this does."""

    def __init__(self, instances: Sequence[Instance], horizon: int | None = None) -> None:
        self.host, self._horizon = PureBatch(instances, horizon), horizon
        self._by_horizon: dict[int, _Functions] = {}
        self.reset = jax.jit(functools.partial(_reset, self.host))
        self.step = jax.jit(functools.partial(_step, self.host))

    def ending_at(self, horizon: int) -> "_Functions":
        if whole_number("max_steps_in_episode", horizon, minimum=1) == self.host.longest:
            return self
        if horizon not in self._by_horizon:
            self._by_horizon[horizon] = _Functions(self.host.instances, horizon)
        return self._by_horizon[horizon]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Functions, (self.host.instances, self._horizon)


class Params(struct.PyTreeNode):  # type: ignore[misc]
    """The instances that are played. To JAX it is a constant, with no arrays in it.

    Attributes
    ----------
    max_steps_in_episode
        The longest horizon. Replaced by another number, it is the horizon of every instance.
    """

    functions: _Functions = struct.field(pytree_node=False, repr=False)
    max_steps_in_episode: int = struct.field(pytree_node=False)

    @property
    def instances(self) -> list[Instance]:
        return list(self.functions.host.instances)


class JaxEnvironment(environment.Environment):  # type: ignore[misc]
    """A stateless pair of pure functions, `reset` and `step`, with the signatures of gymnax 1.

    The step that ends an episode also begins the next, and gives its first observation. The last
    one of the old episode is `info["final_observation"]`.
    """

    def __init__(self, instances: Sequence[Instance]) -> None:
        functions = _Functions(instances)
        self._params, self._first = Params(functions, functions.host.longest), instances[0]
        self.reward_dim = self._first.n_objectives

    @property
    def default_params(self) -> Params:
        return self._params

    @property
    def name(self) -> str:
        return self._first.domain

    @property
    def num_actions(self) -> int:
        """The number of discrete actions, or the length of a continuous one."""
        simulator = self._first.simulator
        return sum(simulator.action_space.shape or ()) or simulator.n_actions

    def action_space(self, params: Params | None = None) -> Any:
        return _converted(self._first.simulator.action_space)

    def observation_space(self, params: Params | None = None) -> Any:
        return _converted(self._first.simulator.public_observation_space)

    def reward_space(self, params: Params | None = None) -> Any:
        return _converted(joint_reward_space(self._functions(params).host.instances))

    def reset(self, key: jax.Array, params: Params | None = None) -> tuple[Any, State]:
        """The first observation, and the state."""
        first: tuple[Any, State] = self._functions(params).reset(key)
        return first

    def step(self, key: jax.Array, state: State, action: Any, params: Params | None = None) -> Any:
        """The observation, the state, the reward, `terminated`, `truncated` and `info`."""
        if not any(isinstance(each, jax.core.Tracer) for each in jax.tree.leaves(action)):
            # From the host, the same message would come as an error of JAX's.
            action = self._first.simulator.checked_action(action)
        return self._functions(params).step(key, state, action)

    def _functions(self, params: Params | None) -> _Functions:
        params = self._params if params is None else params
        if not isinstance(params, Params):
            raise InputError(f"params must come from morl.make_jax_env, not be {params!r:.60}")
        check_same_spaces(self._first, params.functions.host.instances[0])
        return params.functions.ending_at(params.max_steps_in_episode)


def _reset(host: PureBatch, key: jax.Array) -> tuple[Any, State]:
    words = host.new_words()._replace(rngs=_stream(jax.random.fold_in(_one_key(key), 0)))
    words, outputs = call_host(host.reset, words, Outputs(*_shapes(host)[:2]))
    n_actions = host.simulator.n_actions if host.simulator.discrete_actions else 0
    state = State(words, outputs.mask, n_actions, host.fingerprint)
    return _public(host, outputs.observation), state


def _step(host: PureBatch, key: jax.Array, state: State, action: jax.Array) -> Any:
    words, key = _checked_words(host, state), _one_key(key)
    # Where nothing is drawn, the key is left unused, and JAX then spares the cost of splitting it.
    # Rules that draw without saying so go on with the stream that the reset's key began.
    if host.stochastic:
        words = words._replace(rngs=_stream(key))
    words, outputs = call_host(host.step, words, _shapes(host), _checked_action(host, action))
    ended = outputs.terminated | outputs.truncated
    final = jnp.where(ended, outputs.final_observation, outputs.observation)
    info = {
        "final_observation": _public(host, final),
        "terminated": outputs.terminated,
        "truncated": outputs.truncated,
        "discount": 1.0 - outputs.terminated,
    }
    state = state.replace(words=words, mask=outputs.mask)
    if state.n_actions:
        info["action_mask"] = info["final_action_mask"] = state.action_mask
    if state.mask is not None:
        info["final_action_mask"] = jnp.where(ended, outputs.final_mask, state.mask)
    reward = outputs.reward[0] if host.instances[0].is_scalar else outputs.reward
    observation = _public(host, outputs.observation)
    return observation, state, reward, outputs.terminated, outputs.truncated, info


def _one_key(key: jax.Array) -> jax.Array:
    if (shape := jax.random.key_data(key).shape[:-1]) != ():
        raise InputError(f"give one key, not keys of shape {shape}: use jax.vmap for a batch")
    return key


def _stream(key: jax.Array) -> jax.Array:
    """As `new_stream`: a counter, for which the usual key's 64 bits serve, and a flag of zero."""
    counter = jax.random.key_data(key)
    if counter.shape != (2,):
        counter = jax.random.bits(key, (2,), jnp.uint32)
    return jnp.pad(counter, (0, 2))


def _checked_words(host: PureBatch, state: State) -> Batch:
    """The kernels trust a state, so one of other instances or of another size must stop here."""
    if not isinstance(state, State) or state.fingerprint != host.fingerprint:
        raise InputError("this state does not come from a reset with these params")
    for given, own in zip(state.words, host.new_words(), strict=True):
        if (given.shape, given.dtype) != (own.shape, own.dtype):
            raise InputError(
                f"a state holds {own.dtype} of shape {own.shape}, not {given.dtype} of shape "
                f"{given.shape}: use jax.vmap for a batch"
            )
    return state.words


def _checked_action(host: PureBatch, given: Any) -> jax.Array:
    """The host checks its value."""
    space, discrete = host.simulator.action_space, host.simulator.discrete_actions
    action, shape = jnp.asarray(given), space.shape or ()
    fits = action.shape == shape or action.size == 1 == np.prod(shape)
    if not fits or (discrete and not jnp.issubdtype(action.dtype, jnp.integer)):
        accepted = "one whole number" if discrete else f"numbers of shape {shape}"
        raise InputError(
            f"an action must be {accepted}, not {action.dtype} of shape {action.shape}"
        )
    action = jax.lax.stop_gradient(action.reshape(shape))
    return action if discrete else action.astype(float)


def _narrow(dtype: Any) -> Any:
    """The type that JAX uses for this one: 32 bits, unless it has been told otherwise."""
    return jax.dtypes.canonicalize_dtype(dtype)


def _shapes(host: PureBatch) -> Outputs:
    simulator, shaped = host.simulator, jax.ShapeDtypeStruct
    seen = shaped((simulator.observation_size,), _narrow(simulator.observation_space.dtype))
    mask = shaped((simulator.n_actions,), np.bool_) if host.masked else None
    reward, flag = shaped((simulator.n_objectives,), _narrow(np.float64)), shaped((), np.bool_)
    return Outputs(seen, mask, reward, flag, flag, seen, mask)


def _public(host: PureBatch, flat: jax.Array) -> Any:
    if layout := host.simulator.layout:
        places = layout.one(np.arange(len(flat)))
        return {
            key: flat[np.array(place)].astype(_narrow(layout.space[key].dtype))
            for key, place in places.items()
        }
    return flat.reshape(host.simulator.observation_space.shape or ())


def _converted(space: Any) -> Any:
    """A space of Gymnasium's as one of gymnax's."""
    if isinstance(space, gymnasium.spaces.Dict):
        return spaces.Dict({key: _converted(each) for key, each in space.items()})
    if isinstance(space, gymnasium.spaces.Discrete) and space.start == 0:
        return spaces.Discrete(int(space.n))
    if isinstance(space, gymnasium.spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, gymnasium.spaces.MultiBinary):
        low, high = np.zeros(space.shape), np.ones(space.shape)
    else:
        sizes = space.n if isinstance(space, gymnasium.spaces.Discrete) else space.nvec
        low, high = space.start, space.start + sizes - 1
    dtype = _narrow(space.dtype)
    if dtype.kind in "iu":
        low, high = np.clip([low, high], np.iinfo(dtype).min, np.iinfo(dtype).max)
    return spaces.Box(jnp.asarray(low, dtype), jnp.asarray(high, dtype), space.shape, dtype)
