"""Creating, moving and removing sprites."""

import math

from morl.benchmarks.vgdl.layout import NO_SPEED, STOCK, Behaviour, Kind, Roster, Sprite
from morl.benchmarks.vgdl.machine import (
    Game,
    head_at,
    inlined,
    kind_at,
    plan_at,
    roster_at,
    routine,
    sprite_at,
)
from morl.errors import TooLargeError

STILL, TURNED, MOVED = range(3)


@inlined
def entries(game: Game, listed: int) -> range:
    """The places in the program of a list's entries."""
    return range(listed + 1, game.code[listed])


@inlined
def roster_of(game: Game, kind: int) -> Roster:
    return roster_at(game.state, kind_at(game.code, kind).roster)


@inlined
def is_avatar(kind: Kind) -> bool:
    return kind.behaviour >= Behaviour.WALK


@routine
def population(game: Game, kinds: int) -> int:
    """How many sprites a list of kinds has, marked and disabled ones included."""
    total = 0
    for entry in entries(game, kinds):
        total += roster_of(game, game.code[entry]).count
    return total


@routine
def allocate(game: Game) -> int:
    head, plan = head_at(game.state, 0), plan_at(game.code, 0)
    handle = head.free
    if handle:
        head.free = sprite_at(game.state, handle).next
        return handle
    if head.top >= plan.scratch:
        raise TooLargeError("the game has made too many sprites: raise the instance's max_sprites")
    head.top += plan.stride
    return head.top - plan.stride


@inlined
def release(game: Game, handle: int) -> None:
    head, sprite = head_at(game.state, 0), sprite_at(game.state, handle)
    sprite.kind, sprite.next, head.free = 0, head.free, handle


@routine
def create(game: Game, made: int, x: int, y: int, force: bool) -> int:
    """The handle of a new sprite, or 0 if a singleton is in the way."""
    kind, head = kind_at(game.code, made), head_at(game.state, 0)
    if not force and population(game, kind.rivals):
        return 0
    handle = allocate(game)
    for word in range(STOCK):
        game.state[handle + word] = game.code[kind.template + word]
    for word in range(STOCK, plan_at(game.code, 0).stride):
        game.state[handle + word] = 0
    sprite, roster = sprite_at(game.state, handle), roster_at(game.state, kind.roster)
    head.serial += 1
    head.population += 1
    sprite.handle, sprite.serial = handle, head.serial
    sprite.x = sprite.last_x = x
    sprite.y = sprite.last_y = y
    if roster.last:
        sprite_at(game.state, roster.last).next = handle
    else:
        roster.first = handle
    roster.last = handle
    roster.count += 1
    return handle


@routine
def remove(game: Game, sprite: Sprite) -> None:
    """Mark a sprite, to go at the end of the tick."""
    if sprite.kind:
        sprite.marked = True
        roster_of(game, sprite.kind).marked = True
        head_at(game.state, 0).marked = True


@routine
def kill(game: Game, sprite: Sprite) -> None:
    """Remove a sprite, or disable it if it is an avatar."""
    if not sprite.kind or not is_avatar(kind_at(game.code, sprite.kind)):
        remove(game, sprite)
    elif not sprite.disabled:
        sprite.disabled = True
        roster_of(game, sprite.kind).disabled += 1


@routine
def sweep(game: Game, roster: Roster) -> None:
    """Drop a roster's marked sprites."""
    head, handle = head_at(game.state, 0), roster.first
    roster.first, roster.last, roster.marked = 0, 0, False
    while handle:
        sprite = sprite_at(game.state, handle)
        following, sprite.next = sprite.next, 0
        if sprite.marked:
            roster.count -= 1
            roster.disabled -= int(sprite.disabled)
            head.population -= 1
            if head.avatar == handle:
                head.avatar = 0
            if sprite.hunted:  # a hunter walks on to where it was, so its place is not reused
                sprite.kind = 0
            else:
                release(game, handle)
        else:
            if roster.last:
                sprite_at(game.state, roster.last).next = handle
            else:
                roster.first = handle
            roster.last = handle
        handle = following


@inlined
def overlap(first: Sprite, second: Sprite, block: int) -> bool:
    return abs(int(first.x) - second.x) < block and abs(int(first.y) - second.y) < block


@inlined
def left_its_place(sprite: Sprite, block: int) -> bool:
    return abs(sprite.x - sprite.last_x) >= block or abs(sprite.y - sprite.last_y) >= block


@inlined
def face(sprite: Sprite, x: float, y: float) -> None:
    sprite.facing_x, sprite.facing_y = x, y


@inlined
def faces(sprite: Sprite, x: float, y: float) -> bool:
    return sprite.facing_x == x and sprite.facing_y == y


@routine
def unit(x: float, y: float) -> tuple[float, float]:
    length = math.sqrt(x * x + y * y)
    return (x / length, y / length) if length else (0.0, 0.0)


@inlined
def course(sprite: Sprite) -> tuple[float, float]:
    """The direction in which a sprite has moved in this tick."""
    return unit(float(sprite.x - sprite.last_x), float(sprite.y - sprite.last_y))


@inlined
def shift(kind: Kind, sprite: Sprite, x: float, y: float, step: int) -> bool:
    """Move whole pixels in a direction, if the cooldown allows."""
    pixels = step if step > 0 else kind.crawl
    if not pixels or sprite.idle < kind.cooldown or (x == 0 and y == 0):
        return False
    sprite.x += int(x * pixels)
    sprite.y += int(y * pixels)
    sprite.idle = 0
    return True


@inlined
def drift(kind: Kind, sprite: Sprite) -> None:
    """Passive movement, which skips a sprite's first update."""
    if not kind.static:
        if sprite.started and sprite.oriented and sprite.step != NO_SPEED:
            shift(kind, sprite, sprite.facing_x, sprite.facing_y, sprite.step)
        sprite.started = True


@routine
def walk(game: Game, sprite: Sprite, x: float, y: float, step: int) -> int:
    """Active movement; returns STILL, TURNED or MOVED."""
    if x == 0 and y == 0:
        return STILL
    kind = kind_at(game.code, sprite.kind)
    if kind.rotates and sprite.oriented and not faces(sprite, x, y):
        face(sprite, x, y)
        return TURNED
    if step == NO_SPEED:
        step = plan_at(game.code, 0).block if sprite.step == NO_SPEED else sprite.step
    return MOVED if shift(kind, sprite, x, y, step) else STILL
