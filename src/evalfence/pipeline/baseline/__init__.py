"""Finds the baseline that a change is compared with, for the CLI, the library and the Action.

The *base* is the commit that the change starts from, and the *baseline* is a run of the suite there.
"""
