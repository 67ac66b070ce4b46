"""One module a command. Each imports its API call only when it runs, so that `--help` answers at once."""
