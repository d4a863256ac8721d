local fetch = require "deploy.packages.fetch"

return fact {
  summary = "What the host gets from a URL. It is meant for small files, such as keys.",
  returns = "string",
  args = { { "string", name = "url", required = true, doc = "An http or https address." } },
  success_codes = {},
  command = function(url)
    return fetch.is_url(url) and fetch.command(url) or refuse(url .. " is no http or https URL")
  end,
  -- An earlier operation may yet supply curl, a certificate or the server.
  parse = function(out, url)
    return out.exit_code == 0 and out.stdout
      or missing(("could not fetch %s: %s"):format(url, (out.stderr:gsub("%s+$", ""))))
  end,
}
