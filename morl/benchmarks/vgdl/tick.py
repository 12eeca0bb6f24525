"""One tick of any game: updates, timers, edges, collisions, removals and endings."""

from morl.benchmarks.vgdl.behaviours import control, update
from morl.benchmarks.vgdl.effects import apply, schedule
from morl.benchmarks.vgdl.layout import LOST, NO_SPEED, RUNNING, SCENERY, WON, Ending, Rule, Sprite
from morl.benchmarks.vgdl.machine import (
    Game,
    Random,
    Reward,
    Words,
    ending_at,
    entry_point,
    head_at,
    inlined,
    kind_at,
    plan_at,
    pointer,
    roster_at,
    routine,
    rule_at,
    sprite_at,
)
from morl.benchmarks.vgdl.sprites import create, entries, overlap, release, roster_of, sweep

START = -1
"""In place of an action: begin an episode."""


@routine
def _start(game: Game) -> None:
    plan, head = plan_at(game.code, 0), head_at(game.state, 0)
    for word in range(plan.pool):
        game.state[word] = 0
    head.top = plan.pool
    stand_in = sprite_at(game.state, plan.stand_in)
    stand_in.handle, stand_in.step = plan.stand_in, NO_SPEED
    for entry in range(plan.placed + 1, game.code[plan.placed], 3):
        made = game.code[entry]
        handle = create(game, made, game.code[entry + 1], game.code[entry + 2], True)
        if kind_at(game.code, made).moves:
            head.avatar = handle
    for entry in entries(game, plan.scenery):
        roster_of(game, game.code[entry]).count = kind_at(game.code, game.code[entry]).placed
        head.population += kind_at(game.code, game.code[entry]).placed
    for entry in entries(game, plan.timed):
        rule = rule_at(game.code, game.code[entry])
        schedule(game, game.code[entry], rule.delay if rule.postponed else -1)


@inlined
def _score(game: Game, rule: Rule, points: int) -> None:
    if points:
        head_at(game.state, 0).score += points
        game.reward[rule.part] += points


@routine
def _update_all(game: Game) -> None:
    for entry in entries(game, plan_at(game.code, 0).updated):
        kind = kind_at(game.code, game.code[entry])
        roster = roster_at(game.state, kind.roster)
        handle = roster.first
        for _ in range(roster.count):
            sprite = sprite_at(game.state, handle)
            update(game, kind, sprite)
            handle = sprite.next


@routine
def _apply_to_each(game: Game, rule: Rule, at_edge: bool) -> None:
    """Run a rule without a second party: on all first parties, or on those beyond the edge."""
    plan = plan_at(game.code, 0)
    right, bottom = (plan.columns - 1) * plan.block, (plan.rows - 1) * plan.block
    for entry in entries(game, rule.firsts):
        roster = roster_of(game, game.code[entry])
        handle = roster.first
        for _ in range(roster.count):
            a = sprite_at(game.state, handle)
            inside = 0 <= a.x <= right and 0 <= a.y <= bottom
            if not (at_edge and inside) and not a.marked and not a.disabled:
                points = apply(game, rule, a, sprite_at(game.state, plan.stand_in))
                _score(game, rule, points if at_edge else rule.score)
            handle = a.next


@routine
def _run_timers(game: Game) -> None:
    head, nobody = head_at(game.state, 0), sprite_at(game.state, plan_at(game.code, 0).stand_in)
    while head.timers and sprite_at(game.state, head.timers).x <= head.tick:
        handle = head.timers
        timer = sprite_at(game.state, handle)
        due, head.timers = timer.kind, timer.next
        release(game, handle)
        rule = rule_at(game.code, due)
        if rule.firsts:
            _apply_to_each(game, rule, False)
        else:
            apply(game, rule, nobody, nobody)
            _score(game, rule, rule.score)
        if rule.repeating:
            schedule(game, due, head.tick + rule.delay)


@inlined
def _contacts(game: Game, a: Sprite, kinds: int, newest: int) -> int:
    """List in the scratch space the sprites that overlap `a`, and count them.

    Scenery is listed as -1 minus its cell.
    """
    plan, found = plan_at(game.code, 0), 0
    block = plan.block
    for entry in entries(game, kinds):
        kind = kind_at(game.code, game.code[entry])
        if kind.tiles:
            left, right = max(0, a.x // block), min(plan.columns, (a.x - 1) // block + 2)
            for row in range(max(0, a.y // block), min(plan.rows, (a.y - 1) // block + 2)):
                for cell in range(row * plan.columns + left, row * plan.columns + right):
                    handle = game.code[kind.tiles + cell]
                    if handle == SCENERY:
                        handle = -1 - cell
                    elif not handle or handle == a.handle:
                        continue
                    elif sprite_at(game.state, handle).kind != game.code[entry]:
                        continue  # it is gone
                    game.state[plan.scratch + found] = handle
                    found += 1
        else:
            handle = roster_at(game.state, kind.roster).first
            while handle:
                b = sprite_at(game.state, handle)
                if overlap(a, b, block) and handle != a.handle and b.serial <= newest:
                    game.state[plan.scratch + found] = handle
                    found += 1
                handle = b.next
    return found


@routine
def _meet(game: Game, rule: Rule, a: Sprite, found: int) -> None:
    plan = plan_at(game.code, 0)
    for place in range(found):
        handle = game.state[plan.scratch + place]
        b = sprite_at(game.state, handle if handle > 0 else plan.stand_in)
        if handle < 0:
            b.x = b.last_x = (-1 - handle) % plan.columns * plan.block
            b.y = b.last_y = (-1 - handle) // plan.columns * plan.block
        if not a.marked and overlap(a, b, plan.block):
            _score(game, rule, apply(game, rule, a, b))


@routine
def _collide(game: Game, rule: Rule, probing: bool) -> bool:
    """Run a pair rule. A probe only tells, from the second parties' side, whether any meet."""
    newest = head_at(game.state, 0).serial
    ours, theirs = (rule.seconds, rule.firsts) if probing else (rule.firsts, rule.seconds)
    for entry in entries(game, ours):
        handle = roster_of(game, game.code[entry]).first
        while handle:
            a = sprite_at(game.state, handle)
            handle = a.next
            idle = rule.needs_movement and a.x == a.last_x and a.y == a.last_y
            if not probing and (idle or a.marked or a.serial > newest):
                continue
            found = _contacts(game, a, theirs, newest)
            if found:
                if probing:
                    return True
                _meet(game, rule, a, found)
    return False


@inlined
def _holds(game: Game, ending: Ending) -> bool:
    if not ending.counted:
        return head_at(game.state, 0).tick >= ending.low
    total = variety = 0
    for entry in entries(game, ending.counted):
        roster = roster_of(game, game.code[entry])
        total += roster.count - roster.disabled
        variety += int(roster.count > roster.disabled)
    return ending.low <= total <= ending.high and (ending.variety < 0 or ending.variety == variety)


@entry_point
def tick(program: Words, state: Words, action: int, rng: Random, reward: Reward) -> bool:
    """Play one action, or START; true if the game is over."""
    game = Game(pointer(program), pointer(state), pointer(rng), pointer(reward))
    plan, head = plan_at(game.code, 0), head_at(game.state, 0)
    if action == START:
        _start(game)
        return False
    if head.avatar and not sprite_at(game.state, head.avatar).disabled:
        control(game, sprite_at(game.state, head.avatar), game.code[plan.actions + 1 + action])
    _update_all(game)
    _run_timers(game)
    for entry in entries(game, plan.edge):
        _apply_to_each(game, rule_at(game.code, game.code[entry]), True)
    for entry in entries(game, plan.pairs):
        rule = rule_at(game.code, game.code[entry])
        shielded = rule.shield and game.state[rule.shield] == head.tick + 1
        if not shielded and (not rule.from_seconds or _collide(game, rule, True)):
            _collide(game, rule, False)
    if head.marked:
        head.marked = False
        for entry in entries(game, plan.kinds):
            if roster_of(game, game.code[entry]).marked:
                sweep(game, roster_of(game, game.code[entry]))
    for entry in entries(game, plan.endings):
        ending = ending_at(game.code, game.code[entry])
        if _holds(game, ending):
            head.outcome = (WON if head.score else LOST) if ending.by_score else ending.outcome
            break
    head.tick += 1
    game.reward[plan.time_part] = -1.0
    game.reward[plan.time_part + 1] = 1.0 if head.outcome == WON else 0.0
    return head.outcome != RUNNING
