"""One module per command. Heavy imports go inside the command, so that `--help` stays quick."""
