"""From a live hub to the files of a fleet that takes its objects over."""
