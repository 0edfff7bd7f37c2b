"""Encode add-ons' entries into ApplicationSets, and decode them from the hub.

An entry describes one Application. No other package depends on the format of its text.
"""
