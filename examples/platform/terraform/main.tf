# Stands in for an EKS configuration, with no provider. Every value is made up.
# Each state beside it comes from: tofu apply -state=ENV.tfstate -var env=ENV

variable "env" {
  type = string
}

variable "token_generation" {
  description = "Raise it to rotate the clusters' tokens."
  type        = number
  default     = 1
}

variable "retired" {
  description = "Clusters to leave out."
  type        = list(string)
  default     = []
}

variable "tenants" {
  description = "Each team's CPU quota. Edge clusters run only the shop."
  type        = map(string)
  default     = { shop = "40", search = "16" }
}

locals {
  sites = {
    dev     = { eu = "eu-west-1", lab = "eu-west-1" }
    staging = { eu = "eu-west-1", us = "us-east-2", edge-1 = "ap-south-1" }
    prod = {
      eu     = "eu-west-1", us = "us-east-2", ap = "ap-northeast-1", data = "eu-west-1",
      edge-1 = "ap-south-1", edge-2 = "sa-east-1", edge-3 = "af-south-1"
    }
  }
  clusters = {
    for site, region in local.sites[var.env] : "${var.env}-${site}" => {
      endpoint = "https://${var.env}-${site}.eks.example.com"
      tags = {
        region = region
        tier   = startswith(site, "edge") ? "edge" : "core"
        ring   = site == "eu" ? "canary" : "main"
      }
      facts = {
        subnets  = [for zone in ["a", "b"] : { id = "subnet-${substr(sha1("${var.env}${site}${zone}"), 0, 8)}" }]
        nodeRole = "${var.env}-${site}-nodes"
        roles = {
          for addon in ["karpenter", "secrets"] :
          addon => "arn:aws:iam::012345678901:role/${var.env}-${site}-${addon}"
        }
        tenants = { for team, cpu in var.tenants : team => { cpu = cpu } if team == "shop" || !startswith(site, "edge") }
      }
    } if !contains(var.retired, "${var.env}-${site}")
  }
}

output "clusters" {
  value = local.clusters
}

output "tokens" {
  sensitive = true
  value     = { for name, _ in local.clusters : name => "made-up-token-${name}-${var.token_generation}" }
}
