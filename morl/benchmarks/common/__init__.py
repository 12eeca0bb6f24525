"""What the classic domains share. `docs/domains/classic.md` gives their rules."""
