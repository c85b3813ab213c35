"""Git, worktrees, the hosts of pull requests, child processes and the sandbox."""
