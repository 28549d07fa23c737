terraform {
  required_version = ">= 1.0, != 1.2.3"
  required_providers {
    cloud = { source = "team/cloud", version = "~> 1.2", configuration_aliases = [cloud.east] }
  }
  backend "local" { path = "a" }
}

provider "cloud" {
  alias    = "west"
  for_each = toset(["a"])
}

variable "shape" {
  type    = map(object({ a = optional(list(string), ["x"]), b = tuple([number, any]) }))
  default = { k = { b = [1, null] } }
  validation {
    condition     = length(var.shape) > 0
    error_message = "No."
  }
}

resource "cloud_server" "a" {
  provider   = cloud.west["a"]
  count      = 2
  depends_on = [data.cloud_image.a]
  dynamic "disk" {
    for_each = var.shape
    content { size = disk.value.b[0] }
  }
  lifecycle {
    create_before_destroy = true
    ignore_changes        = [tags["a"], disk[0].size]
    replace_triggered_by  = [cloud_server.b[count.index].id]
  }
  provisioner "local-exec" {
    when    = destroy
    command = self.id
  }
}

data "cloud_image" "a" {}

moved {
  from = module.a["x"].cloud_server.a
  to   = cloud_server.a[0]
}

import {
  to = cloud_server.a[1]
  id = "x"
}

removed {
  from = cloud_server.old
  lifecycle { destroy = false }
}

check "up" {
  assert {
    condition     = cloud_server.a[0].up
    error_message = "Down."
  }
}
