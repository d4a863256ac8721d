local PACK = [[
mkdir -p package
for name in tool @acme/lib; do
  for version in 1.0.0 1.2.0 2.0.0 3.0.0-beta.1; do
    printf '{"name": "%s", "version": "%s"}' $name $version >package/package.json
    tar czf "${name#*/}-$version.tgz" package
  done
done
]]

local function registry(latest)
  local pages = {}
  for name, short in pairs { tool = "tool", ["@acme/lib"] = "lib" } do
    local versions = {}
    for index, version in ipairs { "1.0.0", "1.2.0", "2.0.0", "3.0.0-beta.1" } do
      local file = ("%s-%s.tgz"):format(short, version)
      pages["/" .. file] = { file = file }
      versions[index] = ('"%s": {"name": "%s", "version": "%s", "dist": {"tarball": "@HTTP@/%s"}}'):format(
        version,
        name,
        version,
        file
      )
    end
    pages["/" .. name] = {
      body = ('{"name": "%s", "dist-tags": {"latest": "%s", "next": "3.0.0-beta.1"}, "versions": {%s}}'):format(
        name,
        latest,
        table.concat(versions, ",")
      ),
      headers = { ["Cache-Control"] = "no-store" },
    }
  end
  return pages
end

local function case(fields)
  fields.layers, fields.ignore_writes, fields.controller = "languages", "/tmp", PACK
  fields.http, fields.setup = registry "1.2.0", "echo registry=@HTTP@ >/root/.npmrc"
  return fields
end

local function has(folder, version)
  return ([[grep -q '"version": "%s"' %s/package.json]] .. "\n"):format(version, folder)
end

local GLOBAL = "/usr/local/lib/node_modules/"

local function owned(body)
  return ('owned("tools", function() %s end)'):format(body)
end

return {
  case {
    name = "Ansible's npm keeps packages globally and in a folder",
    slow = true,
    files = {
      ["roles/tools/tasks/main.yml"] = [[
- npm: { name: tool, version: 1.0.0, global: true, state: "{{ state }}", ignore_scripts: true }
- npm: { name: "@acme/lib", path: /srv/app, state: "{{ state }}", production: true }]],
    },
    script = [[ansible.role { role = "tools", vars = { state = "present" } }]],
    check = has(GLOBAL .. "tool", "1.0.0") .. has("/srv/app/node_modules/@acme/lib", "1.2.0"),
    remove = [[ansible.role { role = "tools", vars = { state = "absent" } }]],
    check_removed = ("test ! -e %stool\ntest ! -e /srv/app/node_modules/@acme/lib"):format(GLOBAL),
  },
  case {
    name = "a block removes the packages that it added",
    script = 'files.directory { path = "/srv/app" } npm.packages { packages = "@acme/lib" }' .. owned [[
      npm.packages { packages = { "tool", "@acme/lib" } }
      npm.packages { packages = "tool", directory = "/srv/app" }]],
    plan = false,
    first = "executed-changed",
    second = false,
    steps = {
      {
        script = owned [[npm.packages { packages = "tool@^1", directory = "/srv/app/" }]],
        second = false,
        check = has("/srv/app/node_modules/tool", "1.2.0") .. ("test ! -e %stool"):format(GLOBAL),
      },
      {
        script = owned "",
        second = {},
        check = has(GLOBAL .. "@acme/lib", "1.2.0") .. "! grep tool /srv/app/package.json",
      },
    },
  },
  case {
    name = "global packages follow ranges and tags",
    slow = true,
    script = [[npm.packages { packages = { "tool@1.0.0", "@acme/lib" } }]],
    plan = "will-change",
    check = has(GLOBAL .. "tool", "1.0.0") .. has(GLOBAL .. "@acme/lib", "1.2.0"),
    steps = {
      {
        servers_down = true,
        script = [[npm.packages { packages = { "tool@^1", "tool@1.x", "tool@~1.0.0", "tool@0.9 - 1.0", "tool@2 || >= 0.1 <1.1" } }]],
        first = "skipped",
        second = false,
      },
      {
        http = registry "2.0.0",
        script = [[npm.packages { packages = { "tool", "@acme/lib@next" }, latest = true }]],
        plan_shows = "1.0.0 -> 2.0.0",
        check = has(GLOBAL .. "tool", "2.0.0") .. has(GLOBAL .. "@acme/lib", "3.0.0-beta.1"),
      },
      {
        setup = [[cd /srv; mkdir package; echo '{"name": "tool", "version": "2.0.0"}' >package/package.json
          touch package/rebuilt; tar czf tool.tgz package]],
        script = [[npm.packages { packages = "/srv/tool.tgz" }]],
        second = "executed-unchanged",
        check = ("test -e %stool/rebuilt"):format(GLOBAL),
      },
      { script = [[npm.packages { packages = "--force" }]], plan = false, fails = "is no package", code = 2 },
    },
    remove = [[npm.packages { packages = { "tool", "@acme/lib@latest", "absent" }, present = false }]],
    check_removed = ("test ! -e %stool\ntest ! -e %s@acme/lib"):format(GLOBAL, GLOBAL),
  },
  case {
    name = "a new project gets its packages",
    slow = true,
    script = [[
      files.directory { path = "/srv/my app" }
      npm.packages { packages = "tool@^1", directory = "/srv/my app" }
      npm.packages { packages = "tool", directory = "/srv/my app/" }
    ]],
    plan = { "will-change", "may-change", "may-change" },
    check = has("/srv/my*/node_modules/tool", "1.2.0") .. "grep -q tool /srv/my*/package.json",
    steps = {
      { setup = "rm -r /srv/my*/*", plan = { "no-change", "will-change", "no-change" } },
      {
        setup = [[cd '/srv/my app'; npm pkg set dependencies.tool=2.0.0]],
        script = [[npm.packages { packages = "tool@^1", directory = "/srv/my app" }]],
        check = "cd '/srv/my app'; npm ls",
      },
      {
        setup = [[cd '/srv/my app'; mkdir node_modules/stray; echo '{"version": "1.0.0"}' >node_modules/stray/package.json
          echo '{"devDependencies": {"tool": "1"}, "dependencies": {"gone": "1"}, "optionalDependencies": {"maybe": "1"}}' >package.json]],
        script = [[npm.packages { packages = "tool", directory = "/absent" }]],
        plan = false,
        fails = "/absent",
      },
    },
    remove = [[npm.packages {
      packages = { "tool", "gone", "stray", "maybe" }, directory = "/srv/my app", present = false, _env = { NODE_ENV = "production" },
    }]],
    check_removed = [[cd '/srv/my app'; test -z "$(ls node_modules)"; ! grep -E 'tool|gone|maybe' package.json]],
  },
}
