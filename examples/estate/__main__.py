from appset_bridge import Fleet

Fleet.from_stack()
