-- `publish NAME VERSION [METADATA LINE]...` adds a wheel to an index that the host serves on loopback.
local INDEX = [=[
cat >/usr/local/bin/publish <<'END'
#!/usr/bin/python3
import os, sys, zipfile
name, version, *more = sys.argv[1:]
folder = "/srv/index/" + name.lower().replace("_", "-")
os.makedirs(folder, exist_ok=True)
info = f"{name}-{version}.dist-info/"
files = {
    name.lower() + ".py": f"print('{os.environ.get('SAYS', version)}')",
    info + "METADATA": "\n".join(["Metadata-Version: 2.1", "Name: " + name, "Version: " + version, *more, ""]),
    info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    info + "RECORD": "",
}
with zipfile.ZipFile(f"{folder}/{name}-{version}-py3-none-any.whl", "w") as wheel:
    for path, text in files.items():
        wheel.writestr(path, "".join(path + ",,\n" for path in files) if path.endswith("RECORD") else text)
END
chmod +x /usr/local/bin/publish
publish Demo_App 1.0 'Requires-Dist: base' 'Provides-Extra: more' 'Requires-Dist: extra; extra == "more"'
publish base 1.9; publish base 1.10; publish base 2.0rc1; publish extra 1.0
printf '[global]\nindex-url = http://@HOST@:8000\nretries = 0\n' >/etc/pip.conf
setsid python3 -B -m http.server -b @HOST@ -d /srv/index 8000 </dev/null >/dev/null 2>&1 &
echo $! >/run/index.pid
until python3 -c 'import socket; socket.create_connection(("@HOST@", 8000))' 2>/dev/null; do sleep 0.1; done
]=]

local function has(module, version)
  return ('test "$(/srv/env/bin/python -B -m %s)" = %s\n'):format(module, version)
end

local function packages(arguments)
  return ('pip.packages { virtualenv = "/srv/env/", %s }\n'):format(arguments)
end

local function owned(body)
  return ('owned("app", function() %s end)'):format(body)
end

return {
  {
    name = "a block removes the packages that it added, unless another needs them",
    layers = "virtualenv",
    ignore_writes = "/tmp",
    setup = INDEX .. "publish plug 1.0; publish theirs 1.0; virtualenv -q /srv/env; /srv/env/bin/pip install theirs",
    script = owned(packages [[packages = { "demo.app", "base", "extra", "plug", "theirs" }]]),
    plan = false,
    first = "executed-changed",
    second = false,
    steps = {
      {
        script = owned(packages [[packages = "Demo_App[more]"]]),
        shows = "demo-app needs it",
        second = false,
        check = has("base", "1.10") .. has("extra", "1.0") .. "! /srv/env/bin/python -B -m plug",
      },
      {
        script = owned "",
        second = {},
        check = has("theirs", "1.0") .. "! /srv/env/bin/python -B -m demo_app",
      },
    },
  },
  {
    name = "packages follow their versions in a new environment",
    slow = true,
    layers = "virtualenv",
    ignore_writes = "/tmp",
    setup = INDEX,
    script = packages [[packages = { "demo.app", "base==1.9" }]] .. packages [[packages = "Demo_App"]],
    plan = { "will-change", "no-change" },
    check = has("demo_app", "1.0") .. has("base", "1.9") .. "grep -q '^virtualenv' /srv/env/pyvenv.cfg",
    steps = {
      {
        script = [[pip.packages { virtualenv = "/srv/copied", virtualenv_kwargs = { always_copy = true },
          packages = "Demo_App", extra_install_args = "--no-deps" }]],
        check = "test ! -L /srv/copied/bin/python\n! /srv/copied/bin/python -B -m base",
      },
      {
        script = packages [[packages = { "base==1.9.0", "base>1.9rc1,<1.10", "base~=1.2", "base==1.*,!=1.8" }]],
        first = "skipped",
        second = false,
      },
      {
        script = packages [[packages = "base", latest = true]],
        plan_shows = "1.9 -> 1.10",
        check = has("base", "1.10"),
      },
      {
        script = packages [[packages = "base", present = false]] .. packages [[packages = "base<1.10"]],
        plan = "will-change",
        second = false,
        check = has("base", "1.9"),
      },
      {
        setup = "publish plug 1.0; publish early 1.0b1; /srv/env/bin/pip install plug early\n"
          .. "publish plug 1.1; publish plug 2.0 'Requires-Dist: base>=1.10'; publish early 1.0b2",
        script = packages [[packages = { "base<1.10", "plug", "early" }, extra_install_args = "-U"]],
        plan_shows = { "1.0 -> 1.1", "1.0b1 -> 1.0b2" },
        check = has("base", "1.9") .. has("plug", "1.1") .. has("early", "1.0b2"),
      },
      { script = packages [[packages = "--user"]], plan = false, fails = "is no package", code = 2 },
      {
        setup = "kill $(cat /run/index.pid)",
        script = packages [[packages = "base", latest = true]],
        plan = false,
        fails = "No matching distribution",
      },
    },
    remove = [[pip.virtualenv { path = "/srv/env", present = false }]]
      .. packages [[packages = "base", present = false]],
    check_removed = "test ! -e /srv/env",
  },
  {
    name = "requirements and extras are judged by pip",
    slow = true,
    layers = "virtualenv",
    ignore_writes = "/tmp",
    setup = INDEX .. [[printf '# pinned\ndemo-app[more]==1.0\nabsent; python_version < "3"\n' >/srv/needs]],
    script = packages [[requirements = "/srv/needs"]],
    plan = "will-change",
    check = has("extra", "1.0"),
    steps = {
      {
        setup = "publish other 3.0",
        script = packages [[packages = "/srv/index/other/other-3.0-py3-none-any.whl"]],
        plan = "may-change",
        second = "executed-unchanged",
        check = has("other", "3.0"),
      },
      {
        setup = [[SAYS=rebuilt publish other 3.0; echo "other @ http://@HOST@:8000/other/other-3.0-py3-none-any.whl" >/srv/direct]],
        script = packages [[requirements = "/srv/direct"]],
        second = "executed-unchanged",
        check = has("other", "rebuilt"),
      },
      {
        setup = [=[
          git init -q /srv/source; cd /srv/source
          printf '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n' >pyproject.toml
          echo 'import os, shutil
def build_wheel(folder, *_, **__):
    return os.path.basename(shutil.copy("other-3.0-py3-none-any.whl", folder))' >backend.py
          SAYS=committed publish other 3.0; cp /srv/index/other/*.whl .
          git add .; git -c user.name=test -c user.email=test@example.org commit -qm first
        ]=],
        script = packages [[packages = "git+file:///srv/source"]],
        second = "executed-unchanged",
        check = has("other", "committed"),
      },
      {
        setup = [[
          echo ./somewhere >/srv/unnamed
          mkdir /srv/more; printf '\357\273\277other==0.1 \\\r\n --hash=sha256:0\r\n-r ../needs' >/srv/more/inner
          echo '-r more/inner # and what that includes' | python3 -c 'import sys; sys.stdout.buffer.write(sys.stdin.read().encode("utf-16"))' >/srv/outer
        ]],
        script = packages [[requirements = "/srv/unnamed", present = false]],
        plan = false,
        fails = "does not say which package",
      },
    },
    remove = packages [[requirements = "/srv/outer", present = false]],
    check_removed = [[test "$(/srv/env/bin/pip freeze | xargs)" = "base==1.10 extra==1.0"]],
  },
  {
    name = "an environment of another Python is replaced and other files are kept",
    slow = true,
    layers = "virtualenv",
    ignore_writes = "/tmp",
    setup = [[
      python3 -m venv --without-pip /srv/env
      sed -i 's/^version = .*/version = 3.4.1/' /srv/env/pyvenv.cfg
      old=/srv/env/lib/python3.4/site-packages/old-1.dist-info
      mkdir -p $old; echo '../../../bin/old,,' >$old/RECORD
      cd /srv/env; touch notes lib/own.py bin/own bin/old
    ]],
    script = [[pip.venv { path = "/srv/env", python = "python3" }]],
    plan_shows = "replace: ",
    check = "cd /srv/env; ls notes lib/own.py bin/own\ntest ! -e lib/python3.4\ntest ! -e bin/old\ntest -x bin/pip",
    steps = {
      {
        script = [[pip.venv { path = "/srv/env", site_packages = true }]],
        check = "/srv/env/bin/python -B -c 'import virtualenv'",
      },
      {
        setup = [[
          python3 -m venv --without-pip /srv/uv; cd /srv/uv
          sed -i 's/^version = .*/version_info = 3.4.1/' pyvenv.cfg
          echo 'print("kept")' >"$(echo lib/*/site-packages)/kept.py"
        ]],
        script = [[pip.packages { packages = "kept", virtualenv = "/srv/uv", present = false }]],
        plan = false,
        fails = "adds pip",
      },
      { script = [[pip.virtualenv { path = "/srv/uv" }]], check = "/srv/uv/bin/python -B -m kept\n/srv/uv/bin/pip -V" },
      { setup = "mv /srv/uv/lib/* /srv/uv/lib/python3.4", plan_shows = "replace: ", check = "/srv/uv/bin/pip -V" },
      {
        script = [[files.directory { path = "/srv/uv", present = false }; pip.virtualenv { path = "/srv/uv" }]],
        plan = "will-change",
        second = false,
        check = "/srv/uv/bin/pip -V",
      },
      { script = [[pip.venv { path = "/srv", present = false }]], plan = false, fails = "no Python environment" },
      { script = [[pip.venv { path = "/srv/env", python = "python9" }]], plan = false, fails = "is not installed" },
    },
  },
}
