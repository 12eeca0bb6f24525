"""Runs a user's policy without changing its networks, and sees whether it draws or remembers."""

import contextlib
import itertools
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from morl.core.arrays import Floats
from morl.core.global_generators import global_generators_kept
from morl.core.instance import Instance
from morl.core.policy import Policy, act_spec
from morl.core.seeds import new_stream
from morl.errors import InputError
from morl.evaluation.adapters import PolicyAdapter, runs_user_code
from morl.evaluation.episodes import begun_world, choose, play
from morl.evaluation.object_graph import reachable_objects
from morl.evaluation.torch_state import (
    evaluation_mode,
    modules_among,
    tensor_copies,
    tensors_differ,
)

_PROBED_STEPS = 3


@contextlib.contextmanager
def isolated(
    policy: Policy, instance: Instance, preference: Floats | None = None
) -> Iterator[Callable[[], bool]]:
    """Inside, the PyTorch modules that the policy reaches are in evaluation mode.

    They are then left as they were, and a policy whose tensors carry over from one episode to the
    next is refused. The function that is given says whether the policy has drawn random numbers.
    """
    torch = sys.modules.get("torch")
    if not runs_user_code(policy) or not (torch or policy.deterministic or policy.memoryless):
        yield lambda: False
        return
    objects = reachable_objects(policy)
    modules = modules_among(objects)
    watched = _watched_for_memory(policy, modules) if torch else None
    generators, tensors = _generator_states(objects), tensor_copies(watched)
    changed = False
    try:
        with evaluation_mode(modules):
            try:
                yield lambda: _generator_states(objects) != generators
            finally:
                changed = tensors_differ(tensors, tensor_copies(watched))
    except RuntimeError:  # as when a hidden state meets a batch of another size
        if changed:
            _refuse_memory(policy, instance, preference, modules, watched)
        raise
    if changed:
        _refuse_memory(policy, instance, preference, modules, watched)


def _generator_states(objects: list[Any]) -> list[Any]:
    """Those of the global generators, and of any among the objects."""
    states: list[Any] = [random.getstate(), pickle.dumps(np.random.get_state())]  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        on_gpus = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
        own = [each.get_state() for each in objects if type(each) is torch.Generator]
        states += [each.numpy().tobytes() for each in (torch.get_rng_state(), *on_gpus, *own)]
    kinds = np.random.Generator, np.random.RandomState, random.Random
    return states + [pickle.dumps(each) for each in objects if type(each) in kinds]


def _watched_for_memory(policy: Policy, modules: list[Any]) -> Any:
    """What must not change as the policy acts; None if it learns when an episode begins."""
    if policy.memoryless:
        return policy
    if not isinstance(policy, PolicyAdapter) or not policy.is_function:
        return None
    return None if "step" in act_spec(policy.source).signals else modules


def _refuse_memory(
    policy: Policy, instance: Instance, preference: Floats | None, modules: list[Any], watched: Any
) -> None:
    """A kept output is the same after the same question is put again, and a hidden state is not."""
    simulator, world = instance.simulator, begun_world(instance, new_stream(0))
    act = act_spec(policy.start(seed=0))
    with evaluation_mode(modules), global_generators_kept():
        steps = itertools.chain([None], play(act, simulator, world, preference))
        for _ in itertools.islice(steps, _PROBED_STEPS):
            states = []
            for _ in range(2):
                with global_generators_kept():
                    choose(act, simulator, world, preference)
                states.append(tensor_copies(watched))
            if len(states[0]) == len(states[1]) and tensors_differ(*states):
                raise InputError(
                    "the policy has memory: its tensors change each time it acts, as a recurrent "
                    "network's state does, and would carry over from one episode to the next. Give "
                    "an object whose start(seed) resets the memory and returns the act function"
                )
