"""Go's text/template, compiled to closures."""
