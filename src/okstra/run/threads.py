"""The names of `workspace.threads`, until `drive` imports them from there."""

from okstra.workspace.threads import entered_in_thread, in_thread

__all__ = ["entered_in_thread", "in_thread"]
