"""`morl compete`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from morl.cli.options import LOOPBACK, AgentSettings, Host, Timeout, json_object, say
from morl.errors import InputError, ProtocolError

if TYPE_CHECKING:
    from morl.competitions.folder import Competition, Entry

Rules = Annotated[str, typer.Argument(help="An experiment file, or the name of a bundled one.")]
Folder = Annotated[Path, typer.Argument(help="The organiser's folder.")]
Out = Annotated[Path, typer.Option(help="The organiser's folder, to be made.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Worker processes.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Hold a competition on secret instances.")
    group.command("open")(open_competition)
    for command in (enter, close, verify, run):
        group.command()(command)
    app.add_typer(group, name="compete")


def open_competition(rules: Rules, out: Out = Path("competition")) -> None:
    """Draw a secret seed, and publish the training instances and a hash of the secret ones."""
    from morl.competitions.folder import Competition
    from morl.reports.leaderboard import write_leaderboard

    write_leaderboard(competition := Competition.open(rules, out))
    print(f"Share {competition.public} alone, and announce this hash:\n{competition.commitment}")


def enter(
    folder: Folder,
    entrant: Annotated[str, typer.Argument(help="The team's name.")],
    agent: Annotated[
        str | None,
        typer.Option(help="A solver's name, or module:Class of an Agent. It is trusted."),
    ] = None,
    settings: AgentSettings = "{}",
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Wait here for an agent that speaks RL-Glue."),
    ] = None,
    host: Host = LOOPBACK,
    timeout: Timeout = 60.0,
    phase: Annotated[Literal["proving", "testing"], typer.Option(help="Which set.")] = "proving",
    private: Annotated[
        bool, typer.Option("--private", help="Keep it off the leaderboard.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Make a proving run or the test run."""
    from morl.competitions import running
    from morl.competitions.folder import Competition
    from morl.reports.leaderboard import write_leaderboard

    competition = Competition(folder)
    if (agent is None) == (port is None):
        raise InputError("give either --agent or --port")
    if private and phase == "testing":
        raise InputError("only a proving run can be --private")
    fault = ""
    if port is None:
        chosen = json_object("--settings", settings)
        entry = running.enter(
            competition, entrant, phase, agent, chosen, private=private, jobs=jobs
        )
    else:
        from morl.protocols.glue.codec import Role
        from morl.protocols.glue.connection import clients
        from morl.protocols.glue.remote import GlueSolver

        with clients(host, port, [Role.AGENT], timeout, say) as joined:
            solver = GlueSolver().over(joined[Role.AGENT])
            entry = running.enter_here(competition, entrant, phase, solver, private)
            fault = joined[Role.AGENT].fault
    write_leaderboard(competition)
    _print_entry(competition, entry)
    if fault:
        raise ProtocolError(fault)
    running.check_entries(competition, [entry])


def close(folder: Folder) -> None:
    """Publish the test results, the secret and the secret instances."""
    from morl.competitions.folder import Competition

    _close(Competition(folder))


def verify(
    public: Annotated[Path, typer.Argument(help="A closed competition's public folder.")],
    run_code: Annotated[
        bool, typer.Option("--run-code", help="Trust the Python files that the rules come with.")
    ] = False,
) -> None:
    """Check the rules and instances, and print the hash to compare with the one announced."""
    from morl.competitions import folder

    found = folder.verify(public, run_code=run_code)
    print(f"The rules and the secret give the published instances, and this hash:\n{found}")


def run(
    rules: Rules = "competition2008", out: Out = Path("competition"), jobs: Jobs = None
) -> None:
    """Hold a whole competition among the solvers that the file lists."""
    from morl.competitions import running

    _close(competition := running.hold(rules, out, jobs, say))
    running.check_entries(competition, competition.entries())


def _close(competition: "Competition") -> None:
    from morl.reports.leaderboard import event_tables, write_leaderboard
    from morl.reports.tables import print_table
    from morl.reports.text import printable

    competition.close()
    for event in competition.events:
        print(f"\n{printable(event.label)}")
        for table in list(event_tables(competition, event))[:1]:
            print_table(table)
    print(f"\nLeaderboard: {write_leaderboard(competition)}")


def _print_entry(competition: "Competition", entry: "Entry") -> None:
    from morl.reports.tables import Cell, Table, print_table

    rows: list[list[Cell]] = []
    for label, scores in entry.scores.items():
        done = [score for score in scores if score is not None]
        shown = sum(done) / len(done) if done and entry.phase == "proving" else None
        rows.append([label, f"{len(done)} of {len(scores)}", shown])
    caption = f"Reasons for any failure are in {competition.folder_of(entry)}, which is secret."
    print_table(Table(["Event", "Completed", "Mean score"], rows, caption))
