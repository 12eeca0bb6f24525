"""RL-Glue and GGP over the network. `docs/protocols.md` is the manual."""
