"""The demos: a small repository, scripted agents, and the real pipeline.

Each is a folder with `repository/` (files end in .txt, so that no tool takes their defects for ours), `script.py`
(what the agents answer) and `play.py` (what the user does).
"""
