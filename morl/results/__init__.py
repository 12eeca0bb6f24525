"""The record of a run, the store that keeps it, and the migrations of older stores."""
