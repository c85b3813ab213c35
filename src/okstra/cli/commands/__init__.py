"""One module a command, named after it and exposing `command`. Each imports its work only when it runs."""
