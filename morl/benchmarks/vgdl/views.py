"""A state as pixels, as a symbolic grid, and as facts for width-based search."""

from morl.benchmarks.vgdl.layout import DOWN, LEFT, NONE, RIGHT, UP, Sprite
from morl.benchmarks.vgdl.machine import (
    Bytes,
    Words,
    head_at,
    kind_at,
    plan_at,
    pointer,
    roster_at,
    sprite_at,
)
from morl.core.arrays import Array, Ints
from morl.core.compile.kernel import kernel


@kernel(inline=True)
def _facing(sprite: Sprite) -> int:
    if abs(sprite.facing_x) > abs(sprite.facing_y):
        return RIGHT if sprite.facing_x > 0 else LEFT
    return DOWN if sprite.facing_y > 0 else UP if sprite.facing_y < 0 else NONE


@kernel
def paint(program: Words, words: Words, backdrop: Bytes, stamps: Array, out: Bytes) -> None:
    """The avatar's health and resources show as bars across its top rows."""
    code, state = pointer(program), pointer(words)
    plan, size = plan_at(code, 0), stamps.shape[2]
    for entry in range(len(backdrop)):
        out[entry] = backdrop[entry]
    width, height = plan.columns * size, plan.rows * size
    for entry in range(plan.kinds + 1, code[plan.kinds]):
        kind = kind_at(code, code[entry])
        handle = roster_at(state, kind.roster).first if kind.layer else 0
        while handle:
            sprite = sprite_at(state, handle)
            left, top = sprite.x * size // plan.block, sprite.y * size // plan.block
            picture, handle = stamps[kind.layer, _facing(sprite)], sprite.next
            if sprite.disabled:
                continue
            for y in range(max(0, -top), min(size, height - top)):
                for x in range(max(0, -left), min(size, width - left)):
                    if picture[y, x, 3]:
                        for channel in range(3):
                            out[3 * ((top + y) * width + left + x) + channel] = picture[
                                y, x, channel
                            ]
    if head_at(state, 0).avatar:
        avatar = sprite_at(state, head_at(state, 0).avatar)
        left, top = avatar.x * size // plan.block, avatar.y * size // plan.block
        for bar in range(min(size, 1 + (code[plan.resources] - plan.resources) // 2)):
            held, most = (
                avatar.health,
                max(sprite_at(code, kind_at(code, avatar.kind).template).health, 1),
            )
            if bar:
                listed = plan.resources + 2 * bar - 1
                held, most = state[avatar.handle + code[listed]], max(code[listed + 1], 1)
            for x in range(max(left, 0), min(left + min(-(-size * held // most), size), width)):
                if 0 <= top + bar < height:
                    for channel in range(3):
                        out[3 * ((top + bar) * width + x) + channel] = 255 * (channel != bar % 3)


@kernel
def fill_grid(program: Words, words: Words, scenery: Bytes, out: Bytes) -> None:
    """A sprite counts in the cell that holds its middle."""
    code, state = pointer(program), pointer(words)
    plan = plan_at(code, 0)
    for entry in range(len(scenery)):
        out[entry] = scenery[entry]
    planes = len(out) // (plan.rows * plan.columns)
    resources = (code[plan.resources] - plan.resources) // 2
    for entry in range(plan.kinds + 1, code[plan.kinds]):
        kind = kind_at(code, code[entry])
        handle = roster_at(state, kind.roster).first
        while handle:
            sprite = sprite_at(state, handle)
            column = (sprite.x + plan.block // 2) // plan.block
            row = (sprite.y + plan.block // 2) // plan.block
            if 0 <= column < plan.columns and 0 <= row < plan.rows and not sprite.disabled:
                cell = (row * plan.columns + column) * planes
                if kind.plane >= 0:
                    out[cell + kind.plane] = min(int(out[cell + kind.plane]) + 1, 255)
                if handle == head_at(state, 0).avatar:
                    extra = cell + planes - resources
                    out[extra - 2], out[extra - 1] = (
                        _facing(sprite),
                        min(max(sprite.health, 0), 255),
                    )
                    for number in range(resources):
                        held = state[handle + code[plan.resources + 1 + 2 * number]]
                        out[extra + number] = min(max(held, 0), 255)
            handle = sprite.next


@kernel
def list_facts(program: Words, words: Words, out: Ints) -> int:
    """The avatar's pose and the score; and the cell of each sprite that can move or appear."""
    code, state = pointer(program), pointer(words)
    plan, head = plan_at(code, 0), head_at(state, 0)
    out[0], count = -1 - 2 * abs(head.score), 1
    for entry in range(plan.kinds + 1, code[plan.kinds]):
        kind = kind_at(code, code[entry])
        handle = 0 if kind.tiles else roster_at(state, kind.roster).first
        while handle and count < len(out):
            sprite = sprite_at(state, handle)
            x, y, facing = sprite.x // plan.block, sprite.y // plan.block, NONE
            if handle == head.avatar:
                x, y, facing = sprite.x + 0, sprite.y + 0, _facing(sprite)
            out[count] = ((entry * 8 + facing) << 40) + (x << 20) + y
            count, handle = count + 1, sprite.next
    return count
