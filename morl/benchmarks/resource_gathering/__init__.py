"""Resource gathering: fetch gold and a gem past enemies."""
