include "root" {
  path = find_in_parent_folders("root.hcl")
}

inputs = {
  endpoint = "https://prod-eu.eks.example.com"
}
