"""Mending what a review or an error analysis found, in a copy; and writing that into the checkout when asked.

`request.fix` makes a fix, and `checkout.apply_fix` applies one.
"""
