"""Stored format: every deployed stack names ``appset_bridge._pulumi.own.dynamic.Provider``."""
