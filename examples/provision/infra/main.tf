# Stands in for a cloud: replace terraform_data with the resource that makes your machines.
variable "addresses" {
  type = list(string)
}

resource "terraform_data" "web" {
  for_each = toset(var.addresses)
  input    = each.value
}

output "web_ips" {
  value = [for machine in terraform_data.web : machine.output]
}
