"""The match protocol of General Game Playing: a player, and a game manager."""
