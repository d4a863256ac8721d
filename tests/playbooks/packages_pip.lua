local WHEELS = [[
mkdir /var/wheels; cd /var/wheels
wheel() {
  info=$1-$2.dist-info; mkdir $info; echo "print('$2')" >$1.py
  printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n' $1 $2 >$info/METADATA
  printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$info/WHEEL
  printf '%s,,\n' $1.py $info/METADATA $info/WHEEL $info/RECORD >$info/RECORD
  zip -qrm $1-$2-py3-none-any.whl $1.py $info
}
for name in one two three; do wheel $name 1.0; wheel $name 2.0; wheel $name 3.0; done
printf '[global]\nno-index = true\nfind-links = /var/wheels\n' >/etc/pip.conf
echo 'three==2.0' >/var/wheels/requirements.txt
mkdir -p /var/app /var/tool; echo '{"name": "tool", "version": "1.0.0"}' >/var/tool/package.json
tar czf /var/tool.tgz -C /var tool; echo '{"dependencies": {"tool": "file:/var/tool.tgz"}}' >/var/app/package.json
]]

return {
  slow = true,
  layers = "languages",
  setup = WHEELS,
  drift = "/var/env/bin/pip uninstall -qy one; rm -r /var/app/node_modules",
  probe = [[
    /var/env/bin/pip freeze; stat -c %a /var/env /var/env/lib/*/site-packages/one.py; ls /var/app/node_modules || true
    cat /usr/local/lib/python3*/dist-packages/*.py
  ]],
  ignore = { "/usr/local/lib", "/root/.cache", "/root/.npm", "/tmp" },
}
