"""The ledger, which is a fleet's memory on the hub, as data and as pure updates."""
