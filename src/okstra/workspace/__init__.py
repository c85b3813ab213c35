"""Git and commands: snapshots, worktrees, integration, the sandbox."""
