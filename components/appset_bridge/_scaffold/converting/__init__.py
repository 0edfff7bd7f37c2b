"""From a hand-written ApplicationSet to the add-ons that give the same Applications."""
