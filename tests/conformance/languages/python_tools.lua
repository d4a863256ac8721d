-- `publish NAME VERSION` adds a wheel to the host's index. Its program prints its version and its neighbours'.
local INDEX = [=[
cat >/usr/local/bin/publish <<'END'
#!/usr/bin/python3
import os, sys, zipfile
name, version = sys.argv[1:]
folder, info = "/srv/index/" + name.replace("_", "-"), f"{name}-{version}.dist-info/"
os.makedirs(folder, exist_ok=True)
files = {
    name + ".py": "import importlib.metadata as m\n"
    "def main(): print(*sorted(d.name + '-' + d.version for d in m.distributions() if d.name != 'pip'))",
    info + "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    "Provides-Extra: more\nRequires-Dist: more; extra == 'more'\n",
    info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    info + "entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n"
    + (f"extra_tool = {name}:main\n" if version == "3.0" else ""),
}
files[info + "RECORD"] = "".join(path + ",,\n" for path in [*files, info + "RECORD"])
with zipfile.ZipFile(f"{folder}/{name}-{version}-py3-none-any.whl", "w") as wheel:
    for path, text in files.items():
        wheel.writestr(path, text)
END
chmod +x /usr/local/bin/publish
publish my_tool 1.0; publish my_tool 1.10; publish my_tool 2.0; publish plug 1.0; publish more 1.0
mkdir /srv/index/pip /etc/uv; cp /usr/share/python-wheels/pip-*.whl /srv/index/pip
printf '[global]\nindex-url = http://@HOST@:8000\nretries = 0\n' >/etc/pip.conf
echo 'index-url = "http://@HOST@:8000"' >/etc/uv/uv.toml
setsid python3 -B -m http.server -b @HOST@ -d /srv/index 8000 </dev/null >/dev/null 2>&1 &
until curl -s http://@HOST@:8000; do sleep 0.1; done
]=]

local OWN, GLOBAL = "/home/ops/.local/bin/my_tool", "/usr/local/bin/my_tool"

local function prints(program, text)
  return ('test "$(su ops -c "PYTHONDONTWRITEBYTECODE=1 %s")" = "%s"\n'):format(program, text)
end

local function uv(arguments)
  return ("uv.tools { tools = %s }\n"):format(arguments)
end

local function pipx(arguments)
  return ("pipx.packages { global = true, packages = %s }\n"):format(arguments)
end

local function owned(body)
  return ('owned("tools", function() %s end)'):format(body)
end

return {
  slow = true,
  {
    name = "Ansible's pipx and pip keep a user's programs",
    hosts = "debian13",
    layers = "installers",
    data = [[ssh_user = "ops"]],
    ignore_writes = { "/tmp", "/home/ops/.local/state", "/home/ops/.cache" },
    setup = INDEX,
    files = {
      ["roles/add/tasks/main.yml"] = [[
- community.general.pipx: name=my_tool
- community.general.pipx: { name: my_tool, state: inject, inject_packages: [plug] }
- pip: { name: my_tool, version: "1.0", virtualenv: ~/env }]],
      ["roles/drop/tasks/main.yml"] = [[
- community.general.pipx: name=my_tool state=absent
- pip: { name: my_tool==2.0, virtualenv: ~/env, state: absent }]],
    },
    script = [[ansible.role { role = "add" }]],
    check = prints(OWN, "my_tool-2.0 plug-1.0") .. prints("/home/ops/env/bin/my_tool", "my_tool-1.0"),
    remove = [[ansible.role { role = "drop" }]],
    check_removed = ("test ! -e %s\ntest ! -e /home/ops/env/bin/my_tool"):format(OWN),
  },
  {
    name = "uv keeps a user's tool at its version, and repairs it",
    hosts = "debian13",
    layers = "installers",
    data = [[ssh_user = "ops"]],
    ignore_writes = "/tmp",
    setup = INDEX,
    script = uv [["My.Tool==1.0"]] .. uv [["my_tool"]],
    plan = { "will-change", "no-change" },
    check = prints(OWN, "my_tool-1.0") .. "test ! -e /root/.local",
    steps = {
      {
        setup = "su ops -c 'uv tool install my_tool==1.0 --with plug'",
        script = uv [["my_tool<2", latest = true]],
        plan_shows = "1.0 -> 1.10",
        check = prints(OWN, "my_tool-1.10 plug-1.0"),
      },
      {
        setup = "rm " .. OWN,
        script = uv [["my_tool"]],
        plan_shows = "is gone",
        check = prints(OWN, "my_tool-1.10 plug-1.0"),
      },
      {
        script = uv [["my_tool==9"]],
        plan = false,
        fails = "my-tool==9",
        check = prints(OWN, "my_tool-1.10 plug-1.0"),
      },
      { script = uv [["my_tool[more]==1.0"]], check = prints(OWN, "more-1.0 my_tool-1.0 plug-1.0") },
      {
        setup = "ln -sf /usr/bin/python3.0 /home/ops/.local/share/uv/tools/my-tool/bin/python",
        plan_shows = "does not work",
        check = prints(OWN, "more-1.0 my_tool-1.0 plug-1.0"),
      },
      {
        script = uv [["my_tool", latest = true, extra_args = "--no-build"]],
        plan = "may-change",
        second = "executed-unchanged",
        check = prints(OWN, "my_tool-2.0 plug-1.0"),
      },
      {
        script = uv [["my_tool", with = "more", global = true, _sudo = true]],
        check = prints(GLOBAL, "more-1.0 my_tool-2.0"),
      },
      {
        setup = ("rm %s; echo mine >%s"):format(OWN, OWN),
        script = uv [["my_tool", present = false]],
        plan = "failed",
        fails = "another's file",
        check = ("grep mine %s; rm %s"):format(OWN, OWN),
      },
      {
        script = owned(uv [[{ "my_tool", "plug", "more" }]]),
        check = "cd /home/ops/.local/bin; test -e plug; test -e more",
      },
      { script = owned(uv [["Plug==1.0"]]), check = "cd /home/ops/.local/bin; test -e plug; test ! -L more" },
      { script = owned "", second = {}, check = 'test "$(ls /home/ops/.local/bin)" = my_tool' },
      { script = uv [["--help"]], plan = false, fails = "is no package", code = 2 },
      { script = uv [["a", extra_args = "-i http://me:hush@index"]], plan = false, fails = "_env", code = 2 },
    },
    remove = uv [["my_tool", present = false]] .. uv [["my_tool", present = false, global = true, _sudo = true]],
    check_removed = 'test -z "$(find /home/ops/.local /opt/uv /usr/local/bin -name "my?tool")"',
  },
  {
    name = "pipx keeps a tool for all users, and a failed change leaves it working",
    hosts = "debian13",
    layers = "installers",
    ignore_writes = "/tmp",
    setup = INDEX,
    script = owned(pipx [["my_tool==1.0", inject = "plug"]]),
    plan = "will-change",
    check = prints(GLOBAL, "my_tool-1.0 plug-1.0"),
    steps = {
      {
        script = owned(pipx [["my_tool==9"]]),
        plan = false,
        fails = "==9",
        check = prints(GLOBAL, "my_tool-1.0 plug-1.0"),
      },
      {
        script = owned(pipx [["my_tool<2", latest = true]]),
        plan_shows = "1.0 -> 1.10",
        check = prints(GLOBAL, "my_tool-1.10 plug-1.0"),
      },
      { setup = "rm " .. GLOBAL, script = owned(pipx [["my_tool"]]), check = prints(GLOBAL, "my_tool-1.10 plug-1.0") },
      {
        setup = "publish my_tool 3.0; echo mine >/usr/local/bin/extra_tool",
        script = owned(pipx [["my_tool==3.0"]]),
        plan = false,
        fails = "/usr/local/bin/extra_tool is another's file",
        check = "grep mine /usr/local/bin/extra_tool; rm /usr/local/bin/extra_tool",
      },
      {
        script = owned "",
        second = {},
        check = 'test -z "$(find /opt/pipx /usr/local/bin -name "my?tool")"',
      },
    },
  },
}
