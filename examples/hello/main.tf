# Needs only the built-in provider, so there is nothing to download and no init to run.

variable "names" {
  description = "Who to greet."
  type        = set(string)
  default     = ["world"]
}

resource "terraform_data" "greeting" {
  for_each = var.names
  input    = "Hello, ${each.key}!"
}

output "greetings" {
  value = [for greeting in terraform_data.greeting : greeting.output]
}
