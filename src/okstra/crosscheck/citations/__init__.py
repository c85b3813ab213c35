"""The evidence check: does the code say what a citation claims?"""

from okstra.crosscheck.citations.checker import Checker, ungrounded

__all__ = ["Checker", "ungrounded"]
