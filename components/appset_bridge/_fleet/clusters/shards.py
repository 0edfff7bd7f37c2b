"""Spread clusters over shards."""

import hashlib


def shard_of(cluster: str, shards: int) -> int:
    """Rendezvous hashing: a new shard only takes clusters, and a new cluster moves no other."""
    return max(range(shards), key=lambda n: hashlib.sha256(f"{n}/{cluster}".encode()).digest())
