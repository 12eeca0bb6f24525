"""The classes, effects and terminations of VGDL, with their parameters and defaults.

A default's type is the parameter's type. `Needs` stands for the name of a sprite type.
"""

from enum import Enum, auto
from typing import Any, NamedTuple

from morl.benchmarks.vgdl.layout import DOWN, LEFT, NONE, RIGHT, UP, USE, Behaviour, Effect

MOST = 10**9
"""The largest whole number in a description."""

DIRECTIONS = {"UP": UP, "LEFT": LEFT, "DOWN": DOWN, "RIGHT": RIGHT, "NONE": NONE}


class Needs(Enum):
    ONE = auto()
    MAYBE_ONE = auto()
    SOME = auto()
    MAYBE_SOME = auto()


class Direction(NamedTuple):
    move: int


class SpriteClass(NamedTuple):
    """`traits` are fields of `Kind`, and `moves` are an avatar's actions after nil."""

    behaviour: Behaviour
    parameters: dict[str, Any]
    traits: tuple[str, ...] = ()
    oriented: bool = False
    moves: tuple[int, ...] = ()


class EffectClass(NamedTuple):
    """It does nothing with fewer than `parties` sprites: an edge or a clock is none."""

    effect: Effect
    parties: int
    parameters: dict[str, Any] = {}  # noqa: RUF012
    fields: dict[str, Any] = {}  # noqa: RUF012


GAME_PARAMETERS = {"square_size": -1, "key_handler": "", "obs": Needs.MAYBE_SOME, "no_players": 1}

SPRITE_PARAMETERS = {
    "speed": 0.0,
    "cooldown": 1,
    "orientation": Direction(NONE),
    "rotateInPlace": False,
    "singleton": False,
    "healthPoints": 0,
    "limitHealthPoints": 1000,
    "timeToLive": -1,
    "physicstype": "GRID",
    "wMult": 1.0,
    "hMult": 1.0,
    "img": "",
    "color": "",
    "shrinkfactor": 1.0,
    "invisible": False,
    "hidden": False,
    **dict.fromkeys(("autotiling", "randomtiling", "frameRate", "orientedImg"), ""),
    **dict.fromkeys(("portal", "solid"), ""),
}

_MOVING = {"speed": 1.0}
_RIGHTWARD = {"orientation": Direction(RIGHT)}
_FLICKER = {"limit": 1}
_SPAWNS = {"prob": 1.0, "total": 0, "spawnorientation": Direction(NONE)}
_SPAWNER = {**_SPAWNS, "stype": Needs.ONE}
_WALKER = {**_MOVING, "cons": 0}
_CHASER = {**_WALKER, "stype": Needs.ONE, "fleeing": False, "maxDistance": -1}
_HUNTER = {**_WALKER, "stype1": Needs.ONE, "stype2": "", "randomTarget": False}
_TURNING = {**_MOVING, **_RIGHTWARD, "rotateInPlace": True}
_SHOOTER = {**_TURNING, "stype": Needs.SOME, "ammo": Needs.MAYBE_SOME}
_FLAK = {**_MOVING, "stype": Needs.ONE, "ammo": Needs.MAYBE_ONE, "minAmmo": -1, "ammoCost": 1}
_FOUR = LEFT, RIGHT, DOWN, UP
_STATIC, _FACING, _AIMING = ("static",), ("shows_facing",), ("shows_facing", "shoots_ahead")

CLASSES = {
    "Immovable": SpriteClass(Behaviour.DRIFT, {}, _STATIC),
    "Door": SpriteClass(Behaviour.DRIFT, {}, _STATIC),
    "Portal": SpriteClass(Behaviour.DRIFT, {"stype": Needs.ONE}, _STATIC),
    "Passive": SpriteClass(Behaviour.DRIFT, {}),
    "Resource": SpriteClass(Behaviour.DRIFT, {"value": 1, "limit": 2}),
    "Missile": SpriteClass(Behaviour.DRIFT, _MOVING, oriented=True),
    "RandomMissile": SpriteClass(Behaviour.RANDOM_MISSILE, _MOVING, oriented=True),
    "Flicker": SpriteClass(Behaviour.FLICKER, _FLICKER),
    "OrientedFlicker": SpriteClass(Behaviour.FLICKER, _FLICKER, oriented=True),
    "Spreader": SpriteClass(
        Behaviour.FLICKER, {**_FLICKER, "spreadprob": 1.0, "stype": Needs.MAYBE_ONE}
    ),
    "SpawnPoint": SpriteClass(Behaviour.SPAWN, _SPAWNER, _STATIC),
    "SpawnPointMultiSprite": SpriteClass(
        Behaviour.SPAWN, {**_SPAWNS, **_RIGHTWARD, "stypes": Needs.SOME}, _STATIC, True
    ),
    "Bomber": SpriteClass(Behaviour.SPAWN, {**_SPAWNER, **_RIGHTWARD}, oriented=True),
    "RandomBomber": SpriteClass(
        Behaviour.SPAWN, {**_SPAWNER, **_RIGHTWARD, **_MOVING}, ("roams",), True
    ),
    "BomberRandomMissile": SpriteClass(
        Behaviour.SPAWN, {**_SPAWNS, **_RIGHTWARD, "stypeMissile": Needs.SOME}, ("picks",), True
    ),
    "RandomNPC": SpriteClass(Behaviour.WANDER, _WALKER),
    "Chaser": SpriteClass(Behaviour.CHASE, _CHASER),
    "Fleeing": SpriteClass(Behaviour.CHASE, {**_CHASER, "fleeing": True}),
    "LOSChaser": SpriteClass(Behaviour.CHASE, _CHASER, ("needs_sight",)),
    "PathChaser": SpriteClass(Behaviour.FOLLOW_PATH, {**_WALKER, "stype": Needs.ONE}),
    "PathAltChaser": SpriteClass(Behaviour.HUNT, _HUNTER),
    "RandomPathAltChaser": SpriteClass(Behaviour.HUNT, {**_HUNTER, "epsilon": 0.0}, ("roams",)),
    "MovingAvatar": SpriteClass(Behaviour.WALK, _MOVING, moves=_FOUR),
    "HorizontalAvatar": SpriteClass(Behaviour.WALK, _MOVING, moves=(LEFT, RIGHT)),
    "VerticalAvatar": SpriteClass(Behaviour.WALK, _MOVING, moves=(UP, DOWN)),
    "FlakAvatar": SpriteClass(Behaviour.WALK, _FLAK, moves=(USE, LEFT, RIGHT)),
    "OrientedAvatar": SpriteClass(Behaviour.WALK, _TURNING, _FACING, True, _FOUR),
    "ShootAvatar": SpriteClass(Behaviour.WALK, _SHOOTER, _AIMING, True, (USE, *_FOUR)),
    "MissileAvatar": SpriteClass(Behaviour.COAST, _TURNING, _FACING, True, _FOUR),
    "OngoingAvatar": SpriteClass(Behaviour.STEER, _TURNING, _FACING, True, _FOUR),
    "OngoingShootAvatar": SpriteClass(Behaviour.STEER, _SHOOTER, _AIMING, True, (USE, *_FOUR)),
    "OngoingTurningAvatar": SpriteClass(
        Behaviour.TURN, {**_TURNING, "spawnBehind": Needs.ONE}, _FACING, True, _FOUR
    ),
}

EFFECT_PARAMETERS = {"scoreChange": 0, "repeat": 1, "prob": 1.0}
TIMER_PARAMETERS = {"timer": -1, "repeating": False, "nextExecution": -1}

_TYPE = {"stype": Needs.ONE}
_HOLDS = {"resource": Needs.ONE, "limit": 0}
_TRANSFORM = {**_TYPE, "killSecond": False, "forceOrientation": False}
_COUNT = {"stypeCount": Needs.ONE, "estype": Needs.MAYBE_ONE, "geq": 0, "leq": MOST}
_HEAL = {"value": 1, "killSecond": False}
_HURT = {"value": 1, "limit": 0, "scoreChangeIfKilled": 0, "stype": Needs.MAYBE_ONE}

EFFECTS = {
    "stepBack": EffectClass(Effect.STEP_BACK, 1, {"pixelPerfect": False}),
    "undoAll": EffectClass(Effect.UNDO_ALL, 0, {"notStype": Needs.MAYBE_SOME}),
    "reverseDirection": EffectClass(Effect.REVERSE, 1),
    "flipDirection": EffectClass(Effect.FLIP, 1),
    "turnAround": EffectClass(Effect.TURN_AROUND, 1),
    "wrapAround": EffectClass(Effect.WRAP, 1, {"offset": 0.0}),
    "pullWithIt": EffectClass(Effect.PULL, 2, {"pixelPerfect": False}),
    "bounceForward": EffectClass(Effect.BOUNCE, 2),
    "attractGaze": EffectClass(Effect.ATTRACT, 2, {"align": False}),
    "align": EffectClass(Effect.ALIGN, 2, {"orient": True}),
    "teleportToExit": EffectClass(Effect.TELEPORT, 2),
    "setSpeedForAll": EffectClass(Effect.SET_SPEED, 0, {**_TYPE, "value": 0.0}),
    "cloneSprite": EffectClass(Effect.CLONE, 1),
    "spawn": EffectClass(Effect.SPAWN, 1, _TYPE),
    "spawnIfHasMore": EffectClass(Effect.SPAWN, 1, {**_TYPE, **_HOLDS, "spend": 0}),
    "spawnIfHasLess": EffectClass(Effect.SPAWN, 1, {**_TYPE, **_HOLDS}),
    "spawnBehind": EffectClass(Effect.SPAWN_BESIDE, 2, _TYPE, {"behind": True}),
    **{
        f"spawn{side}": EffectClass(
            Effect.SPAWN_BESIDE, 2, {**_TYPE, "stepBack": False}, {"aim": move}
        )
        for side, move in (("Above", UP), ("Below", DOWN), ("Left", LEFT), ("Right", RIGHT))
    },
    "transformTo": EffectClass(Effect.TRANSFORM, 1, _TRANSFORM),
    "transformToAll": EffectClass(Effect.TRANSFORM_ALL, 0, {**_TRANSFORM, "stypeTo": Needs.ONE}),
    "transformIfCount": EffectClass(Effect.TRANSFORM_IF_COUNT, 2, {**_TRANSFORM, **_COUNT}),
    "transformToRandomChild": EffectClass(Effect.TRANSFORM_AT_RANDOM, 1, _TRANSFORM),
    "transformToSingleton": EffectClass(
        Effect.TRANSFORM_SINGLETON, 2, {**_TYPE, "stype_other": Needs.ONE, "takeOrientation": False}
    ),
    "killSprite": EffectClass(Effect.KILL, 1),
    "killBoth": EffectClass(Effect.KILL, 2, fields={"kills": True}),
    "killAll": EffectClass(Effect.KILL_ALL, 0, _TYPE),
    "killIfHasMore": EffectClass(Effect.KILL_IF_HOLDS, 1, _HOLDS),
    "killIfHasLess": EffectClass(Effect.KILL_IF_HOLDS, 1, _HOLDS),
    "killIfOtherHasMore": EffectClass(Effect.KILL_IF_OTHER_HOLDS, 2, {**_HOLDS, "subtract": False}),
    "killIfFromAbove": EffectClass(Effect.KILL_FROM_ABOVE, 2),
    "killIfFrontal": EffectClass(Effect.KILL_IF_FRONTAL, 2),
    "killIfNotFrontal": EffectClass(Effect.KILL_IF_NOT_FRONTAL, 2),
    "collectResource": EffectClass(Effect.COLLECT, 2, {"killResource": True}),
    "collectResourceIfHeld": EffectClass(
        Effect.COLLECT_IF_HELD, 2, {"killResource": True, "heldResource": Needs.ONE, "value": 1}
    ),
    "changeResource": EffectClass(
        Effect.CHANGE_RESOURCE, 2, {"resource": Needs.ONE, "value": 1, "killResource": False}
    ),
    "addHealthPoints": EffectClass(Effect.HEAL, 1, _HEAL),
    "addHealthPointsToMax": EffectClass(Effect.HEAL_TO_LIMIT, 1, _HEAL),
    "subtractHealthPoints": EffectClass(Effect.HURT, 1, _HURT),
    "shieldFrom": EffectClass(Effect.SHIELD, 1, {**_TYPE, "ftype": ""}),
    "addTimer": EffectClass(Effect.ADD_TIMER, 0, {**TIMER_PARAMETERS, "ftype": ""}),
}

TERMINATION_PARAMETERS = {"limit": 0, "win": False, "count_score": False}

TERMINATIONS: dict[str, dict[str, Any]] = {
    "SpriteCounter": _TYPE,
    "SpriteCounterMore": _TYPE,
    "MultiSpriteCounter": {
        **dict.fromkeys(("stype1", "stype2", "stype3"), Needs.MAYBE_ONE),
        "min": False,
    },
    "MultiSpriteCounterSubTypes": {"stype1": Needs.ONE, "subTypesNum": MOST},
    "Timeout": {},
}
