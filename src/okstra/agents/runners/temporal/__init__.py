"""Read-only calls on other machines. One attempt is one workflow; the client and its journal stay where they are.

Importing any module in here needs the `temporal` extra.
"""
