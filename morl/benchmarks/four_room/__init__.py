"""Four-room: collect three kinds of item on the way to a goal."""
