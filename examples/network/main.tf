# A stand-in for a network, its subnets and a server, on the built-in provider.
# Apply it, then plan with another -var=cidr=… to see a replacement traced to its cause.

variable "cidr" {
  default = "10.0.0.0/16"
}

resource "terraform_data" "network" {
  triggers_replace = var.cidr
}

resource "terraform_data" "subnet" {
  count            = 12
  triggers_replace = terraform_data.network.id
}

resource "terraform_data" "server" {
  input = terraform_data.subnet[0].id
}
