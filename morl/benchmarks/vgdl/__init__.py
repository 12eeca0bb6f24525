"""Video games in VGDL, played as GVGAI plays them. `docs/domains/vgdl.md` is the manual.

`syntax`, `vocabulary` and `description` read a game, `lowering` turns it and a level into the
tables of `layout`, and one compiled interpreter (`tick`, `behaviours`, `effects`) runs those.
"""
