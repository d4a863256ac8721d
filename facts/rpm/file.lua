local fetch = require "deploy.packages.fetch"

local FORMAT = [['%{NAME} %{ARCH} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}']]

return fetch.package_file("rpm", "rpm -qp --nosignature --nomanifest --qf " .. FORMAT .. " /dev/stdin")
