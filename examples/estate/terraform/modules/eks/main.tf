# Stands in for terraform-aws-modules/eks, whose cluster_* outputs it has. It needs no provider.

variable "name" { type = string }
variable "endpoint" { type = string }
variable "certificate_authority_data" { default = "bWFkZS11cA==" }
variable "token" {
  default   = "made-up-token"
  sensitive = true
}

resource "terraform_data" "dns_role" {
  input = { arn = "arn:aws:iam::012345678901:role/${var.name}-external-dns" }
}

resource "terraform_data" "cluster" {
  triggers_replace = var.endpoint
  input = {
    name                       = var.name
    endpoint                   = var.endpoint
    version                    = "1.33"
    certificate_authority_data = var.certificate_authority_data
  }
}

output "cluster_name" { value = terraform_data.cluster.output.name }
output "cluster_endpoint" { value = terraform_data.cluster.output.endpoint }
output "cluster_version" { value = terraform_data.cluster.output.version }
output "cluster_certificate_authority_data" {
  value = terraform_data.cluster.output.certificate_authority_data
}
output "dns_role_arn" { value = terraform_data.dns_role.output.arn }
output "argocd_token" {
  value     = var.token
  sensitive = true
}
