"""`okstra review`: the change, its cross-check, its history, its verdict and its comment.

request.py starts a review and phase.py conducts it. The templates beside them are its prompts.
"""
