name: platform
runtime: python
stackConfigDir: stacks
