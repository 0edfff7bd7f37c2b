name: estate
runtime: python
stackConfigDir: stacks
