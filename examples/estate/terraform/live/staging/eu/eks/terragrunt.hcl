include "root" {
  path = find_in_parent_folders("root.hcl")
}

inputs = {
  endpoint = "https://staging-eu.eks.example.com"
}
