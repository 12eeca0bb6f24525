"""`morl glue`."""

import contextlib
import itertools
from pathlib import Path
from typing import Annotated, Literal

import typer

from morl.cli.options import LOOPBACK, AgentSettings, Host, Timeout, json_object, say
from morl.errors import InputError, ProtocolError

File = Annotated[Path, typer.Argument(help="A file of instances.")]
Port = Annotated[int, typer.Option(min=0, max=65535, envvar="RLGLUE_PORT")]
Server = Annotated[str, typer.Option(envvar="RLGLUE_HOST", help="Where the server is.")]
Dialect = Annotated[
    Literal["auto", "rl-glue", "morl-glue"],
    typer.Option(help="By default MORL-Glue where there are several objectives."),
]

_VECTOR = {"auto": None, "rl-glue": False, "morl-glue": True}
_ENDLESS_EPISODE = 10_000


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="RL-Glue and MORL-Glue over the network.")
    for command in (serve, relay, environment, agent):
        group.command()(command)
    app.add_typer(group, name="glue")


def serve(
    file: File,
    port: Port = 4096,
    episodes: Annotated[int, typer.Option(min=1, help="On each instance.")] = 100,
    out: Annotated[Path | None, typer.Option(show_default="results/glue-N")] = None,
    label: Annotated[str, typer.Option(help="The agent's name in the report.")] = "glue agent",
    seed: int = 0,
    dialect: Dialect = "auto",
    host: Host = LOOPBACK,
    timeout: Timeout = 60.0,
) -> None:
    """Let one outside agent play the instances, and store and score its runs."""
    from morl.cli.reporting import print_report
    from morl.core.instance_files import load_instances
    from morl.experiments.loading import load_experiment
    from morl.experiments.runner import run_experiment
    from morl.protocols.glue.codec import Role
    from morl.protocols.glue.connection import clients
    from morl.protocols.glue.remote import GlueSolver
    from morl.results.store import ResultStore

    instances, solver = load_instances(file), GlueSolver(episodes=episodes, vector=_VECTOR[dialect])
    if dialect == "rl-glue" and any(each.n_objectives > 1 for each in instances):
        raise InputError("RL-Glue carries one objective: use --dialect morl-glue")
    numbered = (Path("results", f"glue-{number}") for number in itertools.count(1))
    out = out or next(folder for folder in numbered if not folder.exists())
    if ResultStore(out).has_plan:
        raise InputError(f"{out} holds results already: give another --out")
    keys = {
        "name": "glue",
        "seeds": [seed],
        "steps": episodes * max(each.horizon or _ENDLESS_EPISODE for each in instances),
        "solvers": [{"name": solver, "label": label}],
        "benchmarks": [{"file": str(file)}],
    }
    experiment = load_experiment(keys)
    with clients(host, port, [Role.AGENT], timeout, say) as joined:
        with (link := joined[Role.AGENT]).failing_on_signals():
            results = run_experiment(experiment, out, live=solver.over(link))
        fault = link.fault
    print_report(results, out)
    if fault:
        raise ProtocolError(f"{fault}; its finished episodes are kept in {out}")


def relay(
    port: Port = 4096, dialect: Dialect = "auto", host: Host = LOOPBACK, timeout: Timeout = 600.0
) -> None:
    """Be a plain glue server for an outside experiment, agent and environment."""
    from morl.protocols.glue import server
    from morl.protocols.glue.codec import Role
    from morl.protocols.glue.connection import clients

    with clients(host, port, list(Role), timeout, say) as joined:
        server.relay(joined, _VECTOR[dialect])


def environment(
    file: File,
    port: Port = 4096,
    seed: int = 0,
    dialect: Dialect = "auto",
    host: Server = LOOPBACK,
    timeout: Timeout = 600.0,
) -> None:
    """Join a server as the environment. Each RL_init takes the file's next instance."""
    from morl.core.instance_files import load_instances
    from morl.protocols.glue.clients import EnvironmentClient
    from morl.protocols.glue.codec import Role
    from morl.protocols.glue.connection import Connection

    instances = load_instances(file)
    with contextlib.closing(Connection.join(host, port, Role.ENVIRONMENT, timeout)) as server:
        server.answer(EnvironmentClient(server, instances, _VECTOR[dialect], seed))


def agent(
    name: Annotated[str, typer.Argument(help="A scalar agent, or module:Class of an Agent.")],
    settings: AgentSettings = "{}",
    port: Port = 4096,
    seed: int = 0,
    dialect: Dialect = "auto",
    host: Server = LOOPBACK,
    timeout: Timeout = 600.0,
) -> None:
    """Join a server as the agent."""
    from morl.protocols.glue.clients import AgentClient
    from morl.protocols.glue.codec import Role
    from morl.protocols.glue.connection import Connection
    from morl.solving.running import agent_solver

    solver = agent_solver(name, json_object("--settings", settings))
    with contextlib.closing(Connection.join(host, port, Role.AGENT, timeout)) as server:
        client = AgentClient(
            server, lambda spaces: solver.new_agent(spaces, seed), _VECTOR[dialect]
        )
        server.answer(client)
