apiVersion: v2
name: manifests
description: Prints the objects of an appset-bridge add-on, without templating them.
version: 1.0.0
