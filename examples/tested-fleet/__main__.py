import pulumi
from previews import preview_fleet

from appset_bridge import Fleet

Fleet.from_stack()
preview_fleet(pulumi.Config().get_object("branches") or [])
