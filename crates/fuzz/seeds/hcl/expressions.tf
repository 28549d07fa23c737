/* A block
   comment */
locals {
  a = [for k, v in { "x" : 1, (y) = -2.5e3 } : "${k}é\u00e9" if !(v % 2 >= 1 || true)] // note
  b = <<-EOT
    one ${local.a[*].b.0}
      %{~ if a ? b : c }two%{ endif ~}
  EOT
  c = { for x in f(a.*.b, c...) : x => provider::p::g(x)... } # note
}

output "a" {
  value     = "${local.a}"
  sensitive = true
}
