"""The `train` command's run, from pairs to an export, which can be resumed. Start with run.py."""
