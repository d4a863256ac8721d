return require("deploy.packages.rpm").files(require "deploy.packages.managers.zypper", {
  example = [[zypper.rpm { src = "https://example.org/app-1.0-1.x86_64.rpm" }]],
  args = {
    allow_downgrades = { "boolean", default = false, doc = "Accept a version below the installed one." },
    allow_unsigned = { "boolean", default = false, doc = "Accept files that have no signature." },
  },
})
