locals { name = "child" }

module "a" {
  source    = "./${local.name}"
  for_each  = { a = 1 }
  providers = { cloud.east = cloud }
}
