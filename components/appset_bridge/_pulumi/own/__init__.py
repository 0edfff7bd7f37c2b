"""Keeps a module path importable: stacks name ``appset_bridge._pulumi.own.dynamic.Provider``.

That path is a stored format, so this package must not be moved or renamed.
"""
