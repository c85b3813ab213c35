"""The demos: a small repository, scripted agents, and the real pipeline.

Each is a package with what its agents answer, and a `repository/` (whose files end in .txt, so that no tool takes their
defects for ours). `play.py` has what the user does.
"""
