-- The arguments that `include_role` and `import_role` share.

return {
  name = { "str", required = true, aliases = { "role" } },
  tasks_from = { "str" },
  handlers_from = { "str" },
  defaults_from = { "str" },
  vars_from = { "str" },
  allow_duplicates = { "bool", default = true },
  rolespec_validate = { "bool", default = true },
  public = { "bool" },
}
