--- The arguments that become a setting of the same name, by type.
local SETTINGS = {
  bool = [[async countme enabled enablegroups gpgcheck keepalive module_hotfixes protect repo_gpgcheck s3_enabled
    skip_if_unavailable ssl_check_cert_permissions sslverify]],
  str = [[bandwidth cost deltarpm_metadata_percentage deltarpm_percentage failovermethod gpgcakey http_caching include
    ip_resolve keepcache metadata_expire metadata_expire_filter metalink mirrorlist mirrorlist_expire password priority
    proxy proxy_password proxy_username retries sslcacert sslclientcert sslclientkey throttle timeout ui_repoid_vars
    username]],
  list = "baseurl gpgkey exclude includepkgs",
}
local ALIASES = {
  exclude = { "excludepkgs" },
  sslcacert = { "ca_cert" },
  sslclientcert = { "client_cert" },
  sslclientkey = { "client_key" },
  sslverify = { "validate_certs" },
}
local ON_ONE_LINE = { exclude = true, includepkgs = true }

local is_setting = {}
local declared = {
  name = { "str", required = true },
  description = { "str" },
  state = { "str", default = "present", choices = { "present", "absent" } },
  file = { "str" },
  reposdir = { "path", default = "/etc/yum.repos.d" },
  owner = { "str" },
  group = { "str" },
  mode = { "mode" },
}
for kind, names in pairs(SETTINGS) do
  for name in names:gmatch("%S+") do
    declared[name], is_setting[name] = { kind, aliases = ALIASES[name] }, true
  end
end

return ansible.module {
  summary = "Keep a repository in one of dnf's `.repo` files, or out of it.",
  differences = {
    "Comments and other sections stay byte for byte, and `reposdir` is made if need be.",
  },
  args = declared,
  run = function(args, task)
    if args.state == "present" and not (args.description and (args.baseurl or args.metalink or args.mirrorlist)) then
      task:fail "a repository needs `description`, and one of `baseurl`, `metalink` and `mirrorlist`"
    end
    local settings = { name = args.description }
    for name, value in pairs(args) do
      if is_setting[name] then
        settings[name] = ON_ONE_LINE[name] and table.concat(value, " ") or value
      end
    end
    task:call("dnf.section", {
      path = ("%s/%s.repo"):format(args.reposdir, args.file or args.name),
      section = args.name,
      settings = settings,
      present = args.state == "present",
      user = args.owner,
      group = args.group,
      mode = args.mode,
      protect_secrets = false,
    })
    return { repo = args.name, state = args.state }
  end,
}
