"""The program that stands between okstra and a child, so that the child's whole family can be ended.

It watches one child at a time. On Linux it is a subreaper, so whatever the child starts stays beneath it, however it
forks. Orders arrive on standard input; when that closes, okstra is dead, and the family follows. It runs without
site-packages and imports little (not even pathlib or typing), because there is one for each call in flight.
"""
