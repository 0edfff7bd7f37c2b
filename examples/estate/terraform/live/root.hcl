# A unit lies in ACCOUNT/REGION/eks. Each account has its own bucket and AWS profile.
locals {
  parts   = split("/", path_relative_to_include())
  account = local.parts[0]
  region  = local.parts[1]
}

remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config = {
    bucket  = "acme-${local.account}-tfstate"
    key     = "${local.region}/eks/terraform.tfstate"
    region  = "us-east-1"
    profile = local.account

    # For an S3-compatible server, which AWS_ENDPOINT_URL_S3 names.
    use_path_style              = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
    skip_metadata_api_check     = true
  }
}

terraform {
  source = "${get_parent_terragrunt_dir()}/../modules//eks"
}

inputs = {
  name = "${local.account}-${local.region}"
}
