"""Spread clusters over shards."""

import hashlib


def shard_of(cluster: str, shards: int) -> int:
    """A cluster's shard, by rendezvous hashing.

    A new shard only takes clusters from the others, and a new cluster moves no other cluster.
    """
    return max(range(shards), key=lambda n: hashlib.sha256(f"{n}/{cluster}".encode()).digest())
