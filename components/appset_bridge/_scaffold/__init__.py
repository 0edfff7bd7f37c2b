"""Write a user's files: a new repository, a fleet imported from a hub, or converted add-ons."""
