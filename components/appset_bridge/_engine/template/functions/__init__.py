"""The functions that a template may call: Go's, Sprig's and Argo CD's."""
