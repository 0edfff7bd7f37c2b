# Stands in for real infrastructure: it needs no provider and no cloud, and its tokens are made up.
# The states beside it come from: tofu apply -state=dev.tfstate -var env=dev (and so for prod).

variable "env" {
  type = string
}

variable "token_generation" {
  description = "Raise it to rotate every cluster's token."
  type        = number
  default     = 1
}

locals {
  clusters = {
    "${var.env}-eu"   = { region = "eu-west-1", tier = "core", nodes = 6 }
    "${var.env}-us"   = { region = "us-east-2", tier = "core", nodes = 4 }
    "${var.env}-edge" = { region = "ap-south-1", tier = "edge", nodes = 1 }
  }
}

resource "terraform_data" "cluster" {
  for_each = local.clusters
  input = merge(each.value, {
    endpoint = "https://${each.key}.k8s.example.com"
    ca_data  = filebase64("${path.module}/root-ca.crt")
  })
}

output "clusters" {
  value = { for name, cluster in terraform_data.cluster : name => cluster.input }
}

output "cluster_tokens" {
  sensitive = true
  value     = { for name, _ in local.clusters : name => "made-up-token-${name}-${var.token_generation}" }
}

output "account_id" {
  value = "012345678901"
}

output "root_ca" {
  value = file("${path.module}/root-ca.crt")
}

output "private_dns" {
  value = true
}

output "greeting" {
  value = "Hello from ${var.env} 🚀"
}
