"""Blackjack, as in Sutton and Barto's Example 5.1."""
