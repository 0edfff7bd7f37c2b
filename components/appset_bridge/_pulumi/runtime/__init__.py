"""What we read from Pulumi's SDK and engine while a program runs."""
