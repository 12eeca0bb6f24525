"""The kinds of tile and sprite, and the sizes of the world and of the view."""

TILE, HEIGHT = 16, 15
VIEW_ROWS, VIEW_COLUMNS, MOST_SPRITES = 16, 21, 24

TILE_SYMBOLS = " $b?|71!M"
EMPTY, COIN, BRICK, QUESTION, PIPE, SOLID, LEDGE, EXIT, MARIO = range(len(TILE_SYMBOLS))
"""What an observation shows. A ledge stops only what comes from above."""

COIN_BRICK, PRIZE_BRICK, PRIZE_QUESTION, CANNON = range(9, 13)
LOOKS = (*range(9), BRICK, BRICK, QUESTION, SOLID)
"""Tiles that hide what they are, and what every tile shows as."""

CHANGING = (COIN, BRICK, QUESTION, COIN_BRICK, PRIZE_BRICK, PRIZE_QUESTION)

SMALL, RED_KOOPA, GREEN_KOOPA, GOOMBA, SPIKY, PLANT, MUSHROOM, FLOWER, FIREBALL, SHELL = range(10)
LARGE, FIERY, BULLET = range(10, 13)

LEVEL_SYMBOLS = {
    **{symbol: tile for tile, symbol in enumerate(TILE_SYMBOLS[:EXIT])},
    **{"c": COIN_BRICK, "p": PRIZE_BRICK, "P": PRIZE_QUESTION, "C": CANNON},
}
ENEMY_SYMBOLS = {"r": RED_KOOPA, "k": GREEN_KOOPA, "g": GOOMBA, "s": SPIKY, "f": PLANT}
"""A level is text. An enemy's capital letter gives it wings."""

N_ACTIONS = 12
"""An action is (direction + 1) + 3 · jump + 6 · run."""
