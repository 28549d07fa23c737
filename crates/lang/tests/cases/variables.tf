# What the cases can refer to. A variable with no default is unknown, as it is in the console.

variable "any" {}
variable "bool" { type = bool }
variable "number" { type = number }
variable "string" { type = string }
variable "list" { type = list(string) }
variable "set" { type = set(string) }
variable "map" { type = map(string) }
variable "tuple" { type = tuple([string, number]) }
variable "object" { type = object({ a = string, b = list(number) }) }
variable "objects" { type = list(object({ a = string })) }

variable "ephemeral" {
  default   = "fleeting"
  ephemeral = true
}
