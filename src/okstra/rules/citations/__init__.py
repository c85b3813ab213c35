"""The evidence check: does the code say what a citation claims?"""

from okstra.rules.citations.checker import Checker, ungrounded

__all__ = ["Checker", "ungrounded"]
