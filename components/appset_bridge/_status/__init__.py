"""What a fleet runs where: its Applications, their chart versions and their readiness."""
