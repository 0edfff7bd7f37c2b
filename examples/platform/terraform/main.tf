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
      region   = region
      tier     = startswith(site, "edge") ? "edge" : "core"
      endpoint = "https://${var.env}-${site}.eks.example.com"
      vpc_id   = "vpc-${substr(sha1("${var.env}-${site}"), 0, 8)}"
      roles = {
        for addon in ["external-dns", "karpenter", "load-balancer", "external-secrets"] :
        addon => "arn:aws:iam::012345678901:role/${var.env}-${site}-${addon}"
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

output "domain" {
  value = "${var.env}.example.com"
}
