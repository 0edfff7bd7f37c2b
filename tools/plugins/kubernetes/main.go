// Serves Pulumi's Kubernetes provider, for machines that cannot download the released plugin.
//
// The module's own main package embeds generated files that the module does not hold.
// The provider reads its schema only to import a resource, which this project never does.
package main

import "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"

// Set by the linker to the version of the Python SDK, so that Pulumi sees a matching plugin.
var version = "4.0.0"

func main() {
	provider.Serve("kubernetes", version, []byte("{}"), nil)
}
