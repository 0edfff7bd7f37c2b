"""Deploy a component: check its arguments against the hub, and then register its resources."""
