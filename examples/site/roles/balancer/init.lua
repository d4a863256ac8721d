local CA, CA_KEY = "/etc/ssl/shop-ca.crt", "/etc/ssl/private/shop-ca.key"
-- HAProxy looks for the key under the certificate's name, with .key after it.
local CERTIFICATE, KEY = "/etc/haproxy/shop.crt", "/etc/haproxy/shop.crt.key"

return role {
  summary = "HAProxy in front of the web hosts, with a certificate from the site's own authority.",
  args = { stats_password = { "secret", required = true, doc = "That of `admin`, for the page /stats." } },
  run = function(args)
    local reload = handler("reload HAProxy", function()
      systemd.service { service = "haproxy", reloaded = true }
    end)

    local stats_hash = hash.crypt(args.stats_password, host.data.domain .. " admin")

    apt.packages { packages = { "haproxy", "openssl", "socat" } }

    tls.key { path = CA_KEY }
    tls.certificate { path = CA, key = CA_KEY, authority = true, common_name = host.data.domain .. " CA" }
    files.get { src = CA, dest = controller.folder .. "/ca.crt" }

    with({ _notify = reload }, function()
      tls.key { path = KEY }
      -- Any run in its last 30 days renews it.
      tls.certificate { path = CERTIFICATE, key = KEY, names = host.data.domain, days = 90, ca = CA, ca_key = CA_KEY }
      files.template {
        src = "haproxy.cfg.j2",
        dest = "/etc/haproxy/haproxy.cfg",
        mode = "600",
        data = { certificate = CERTIFICATE, stats_hash = stats_hash },
        trim_blocks = true,
        validate = "haproxy -c -f %s",
      }
    end)
    flush_handlers()
    systemd.service { service = "haproxy", enabled = true }
  end,
}
