"""Networks, distributions and tensors of PyTorch and JAX, as their users have them."""

import functools

import numpy as np
import pytest

import morl
from morl.extend import Progress, batched

pytestmark = pytest.mark.slow

rng = np.random.default_rng(3)
TABLES = rng.normal(size=(2, 30, 3, 2)).astype(np.float32)


@functools.cache
def problem(seed, states=30):
    rng = np.random.default_rng(seed)
    transitions = rng.dirichlet(np.full(states, 0.1), (states, 3))
    return morl.instance_from_arrays(transitions, rng.random((states, 3, 2)), gamma=0.9, horizon=6)


def scores(table, states, weights):
    return (table[states] * weights[:, None]).sum(axis=2)


def plain_values(instance, table, weights):
    agent = morl.Conditioned(lambda states, w: scores(table, states, w).argmax(axis=1))
    return morl.evaluate_conditioned(instance, agent, weights).values


def jax_agents(form, peer, traces):
    """A function from a table to an agent."""
    jax, linen, nnx = peer("jax"), peer("flax.linen"), peer("flax.nnx")

    def greedy(table, states, weights):
        traces.append(len(states))
        return scores(table, states, weights).argmax(axis=1)

    class Linen(linen.Module):
        shape: list

        @linen.compact
        def __call__(self, states, weights, mask):
            return greedy(
                self.param("table", linen.initializers.zeros, self.shape), states, weights
            )

    class Nnx(nnx.Module):
        def __init__(self):
            self.table = nnx.Param(jax.numpy.zeros(TABLES[0].shape))
            self.dropout = nnx.Dropout(0.5, rngs=nnx.Rngs(0))

        def __call__(self, states, weights):
            return greedy(self.table[...], states, self.dropout(weights))

    jitted, module = jax.jit(greedy), Nnx()
    trained_in_place = morl.Conditioned(module)

    def in_place(table):
        module.table[...] = jax.numpy.asarray(table)
        return trained_in_place

    return {
        "jitted": lambda table: morl.Conditioned(jitted, table),
        "closure": lambda table: morl.Conditioned(lambda s, w: np.array(jitted(table, s, w))),
        "linen": lambda table: morl.Conditioned(Linen([30, 3, 2]), {"params": {"table": table}}),
        "apply": lambda table: morl.Conditioned(Linen([30, 3, 2]).apply, {"table": table}),
        "nnx": in_place,
    }[form]


@pytest.mark.parametrize("form", ["jitted", "closure", "linen", "apply", "nnx"])
def test_jax_is_traced_three_times_over_checkpoints_and_instances(form, peer):
    traces = []
    agent_of = jax_agents(form, peer, traces)
    for table in TABLES:
        for seed, weights in (0, 7), (1, 400):
            found = morl.evaluate_conditioned(problem(seed), agent_of(table), weights)
            assert found.exact
            np.testing.assert_allclose(found.values, plain_values(problem(seed), table, weights))
    assert sorted(traces) == [128, 1024, 8192]


def test_a_flax_module_needs_its_parameters(peer):
    with pytest.raises(morl.InputError, match="the Dense needs `params`"):
        morl.Conditioned(peer("flax.linen").Dense(3))


def test_a_jitted_function_of_batches_is_padded_as_its_episodes_end(peer):
    jax, traces = peer("jax"), []
    instance = {"domain": "resource-gathering"}

    def act(seen, step):
        traces.append(type(seen))
        return 0 * seen[:, 0].astype(int) + step // 4 % 2

    found = morl.evaluate(instance, batched(jax.jit(act)))
    assert len(traces) == 1
    assert found.value.tolist() == morl.evaluate(instance, batched(act)).value.tolist()


def test_probabilities_in_bfloat16_pass_for_summing_to_one(peer):
    jax, torch = peer("jax"), peer("torch")
    exact = morl.Stochastic(lambda s: torch.tensor(TABLES[0, s, :, 0]).double().softmax(1))
    halves = (
        morl.Stochastic(lambda s: torch.tensor(TABLES[0, s, :, 0]).softmax(1).bfloat16()),
        morl.Stochastic(lambda s: jax.nn.softmax(TABLES[0, s, :, 0]).astype("bfloat16")),
    )
    wanted = morl.evaluate(problem(0), exact).value
    for policy in halves:
        found = morl.evaluate(problem(0), policy)
        assert found.exact
        np.testing.assert_allclose(found.value, wanted, rtol=2e-3)


@pytest.mark.parametrize("looks_up", ["embedding", "one-hot", "index", "linear", "half"])
def test_a_module_gets_whole_numbers_if_it_needs_them(looks_up, peer):
    torch = peer("torch")
    # bfloat16 cannot tell most states above 256 from their neighbours.
    table = torch.tensor(np.random.default_rng(0).integers(0, 2, (300, 3, 2)), dtype=torch.float32)

    class Agent(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.rows = torch.nn.Embedding.from_pretrained(table.reshape(300, 6))

        def forward(self, states, weights):
            rows = {
                "embedding": lambda: self.rows(states),
                "one-hot": lambda: (
                    torch.nn.functional.one_hot(states, 300).float() @ self.rows.weight
                ),
                "index": lambda: self.rows.weight[states],
                "linear": lambda: self.rows((states[:, None] @ torch.ones(1)).long()),
                "half": lambda: self.rows(states.long()),
            }[looks_up]()
            return (rows.reshape(-1, 3, 2) * weights[:, None]).sum(dim=2).argmax(dim=1)

    agent, weights = Agent().bfloat16() if looks_up == "half" else Agent(), [[0.25, 0.75]]
    found = morl.evaluate_conditioned(problem(0, 300), morl.Conditioned(agent), weights)
    np.testing.assert_allclose(found.values, plain_values(problem(0, 300), table.numpy(), weights))


def test_discrete_distributions_are_exact(peer):
    torch = peer("torch")
    kinds, tree = torch.distributions, {"domain": "fruit-tree"}
    wanted = morl.evaluate(tree, morl.Stochastic(lambda seen: [[0.25, 0.75]] * len(seen))).value
    for function in (
        lambda seen: kinds.Categorical(logits=torch.tensor([[1.0, 3.0]] * len(seen)).log()),
        lambda seen: kinds.Bernoulli(torch.full((len(seen),), 0.75, requires_grad=True)),
    ):
        found = morl.evaluate(tree, morl.Stochastic(function))
        assert found.exact
        np.testing.assert_allclose(found.value, wanted, rtol=1e-6)
    with pytest.raises(morl.InputError, match="such as Categorical"):
        morl.evaluate(tree, morl.Stochastic(lambda seen: kinds.Normal(torch.zeros(len(seen)), 1)))


# One step, whose two rewards are -a² and -2a².
ONE_STEP = {
    **{"domain": "regulator", "dynamics": [[0.0]], "controls": [[1.0]], "start": [0.0]},
    **{"state_costs": [[[1.0]], [[1.0]]], "action_costs": [[[1.0]], [[2.0]]], "horizon": 1},
}


@pytest.mark.parametrize(
    ("name", "mean_square"),
    [("normal", 5.0), ("independent", 5.0), ("beta", 0.3), ("moved", 4 / 3)],
)
def test_continuous_distributions_are_sampled_by_the_seed_alone(name, mean_square, peer):
    torch = peer("torch")
    kinds = torch.distributions

    def distribution(seen, weights):
        ones = torch.ones(len(seen), 1, requires_grad=True)
        return {
            "normal": kinds.Normal(ones, 2.0),
            "independent": kinds.Independent(kinds.Normal(ones, 2.0), 1),
            "beta": kinds.Beta(2 * ones, 2.0),
            "moved": kinds.TransformedDistribution(
                kinds.Uniform(0 * ones, ones), kinds.AffineTransform(0.0, 2.0)
            ),
        }[name]

    agent, before = morl.Conditioned(distribution, stochastic=True), torch.get_rng_state()
    first = morl.evaluate(ONE_STEP, agent.at([0.5, 0.5]), episodes=2000)
    rows = morl.evaluate_conditioned(ONE_STEP, agent, 2, episodes=2000)
    assert torch.get_rng_state().equal(before) and not first.exact and not rows.exact
    assert abs(first.value[0] + mean_square) < 4 * first.standard_error[0] < 0.15 * mean_square
    assert (abs(rows.values[:, 0] + mean_square) < 4 * rows.standard_errors[:, 0]).all()
    torch.rand(1)
    again, other = (
        morl.evaluate(ONE_STEP, agent.at([0.5, 0.5]), episodes=2000, seed=s) for s in (0, 1)
    )
    assert again.value[0] == first.value[0] != other.value[0]


def test_continuous_actions_need_a_distribution():
    with pytest.raises(morl.InputError, match="with continuous actions"):
        morl.evaluate(ONE_STEP, morl.Stochastic(lambda seen: np.ones((len(seen), 1))))


def half_and_other_forms(peer):
    jnp, torch = peer("jax.numpy"), peer("torch")
    return (
        lambda numbers: torch.tensor(numbers, requires_grad=True),
        lambda numbers: torch.tensor(numbers).bfloat16(),
        jnp.asarray,
        lambda numbers: jnp.asarray(numbers, "bfloat16"),
    )


def test_actions_may_be_tensors(peer):
    for form in half_and_other_forms(peer):
        for act in (
            lambda seen, form=form: form([1.5]),
            lambda seen, form=form: [form(1.5)],
            batched(lambda seen, form=form: form([[1.5]] * len(seen))),
        ):
            assert morl.evaluate(ONE_STEP, act, episodes=2).value.tolist() == [-2.25, -4.5]
        env = morl.make_env(morl.instance_from_dict(ONE_STEP))
        env.reset(seed=0)
        assert env.step(form([1.5]))[1].tolist() == [-2.25, -4.5]


def test_answers_and_steps_may_be_tensors(peer, tmp_path):
    instance = morl.instance_from_dict({"domain": "deep-sea-treasure"})
    rows, record = [[0.5, -1.0], [8.0, -3.0]], morl.Recorder(tmp_path, instance, solver="mine")
    wanted = record(0, rows)["eum"]
    for form in half_and_other_forms(peer):
        scalars = [[form(number) for number in row] for row in rows]
        for answer in form(rows), [*map(form, rows)], scalars, Progress(claimed=form(rows)):
            scores = record(form(record.steps + 2.0), answer)
            assert (scores["eum"], scores["steps"]) == (wanted, record.steps)
    assert record.steps == 32
    assert record(peer("jax.numpy").int32(40), rows)["steps"] == 40
