"""How long work runs: worker processes, the cluster and progress."""
