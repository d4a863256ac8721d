local fields_of = require "deploy.tools.os_release"
local ordered = require "facts.ansible._ordered"

local PROBE = [[exec 2>/dev/null
tr '\0' '\n' </proc/1/environ | grep '^container='
echo "systemd=$(cat /run/systemd/container)"
[ ! -e /.dockerenv ] || echo docker=yes
[ ! -e /proc/vz ] || echo openvz=yes
[ ! -e /proc/xen ] || echo "xen=$(grep -q control_d /proc/xen/capabilities && echo host || echo guest)"
for name in product_name bios_vendor sys_vendor; do echo "$name=$(cat /sys/devices/virtual/dmi/id/$name)"; done
! grep -qw hypervisor /proc/cpuinfo || echo hypervisor=yes
! grep -q '^kvm ' /proc/modules && [ ! -e /dev/kvm ] || echo kvm=yes
! grep -Eq '^(vboxdrv|virtio) ' /proc/modules || echo other=yes]]

local CONTAINERS = { lxc = "lxc", podman = "podman" }
local PRODUCTS = {
  KVM = "kvm",
  ["KVM Server"] = "kvm",
  Bochs = "kvm",
  AHV = "kvm",
  ["OpenStack Compute"] = "openstack",
  ["OpenStack Nova"] = "openstack",
}
local BIOS_VENDORS =
  { Xen = "xen", ["innotek GmbH"] = "virtualbox", ["Amazon EC2"] = "kvm", DigitalOcean = "kvm", Hetzner = "kvm" }
local VENDORS = {
  ["Amazon EC2"] = "kvm",
  DigitalOcean = "kvm",
  Google = "kvm",
  QEMU = "kvm",
  Scaleway = "kvm",
  ["Microsoft Corporation"] = "VirtualPC",
}

---@param seen table<string, string>
---@return string? type
---@return string? role
local function kind_of(seen)
  local container = seen.container and (CONTAINERS[seen.container] or "container")
    or seen.systemd
    or seen.docker and "docker"
  local machine = PRODUCTS[seen.product_name]
    or (seen.product_name or ""):match("^VMware")
    or BIOS_VENDORS[seen.bios_vendor]
    or VENDORS[seen.sys_vendor]
  if seen.openvz then
    return nil, nil
  elseif seen.xen and not container then
    return "xen", seen.xen
  elseif container or machine then
    return container or machine, "guest"
  elseif seen.hypervisor or seen.other then
    return nil, nil
  end
  return seen.kvm and "kvm" or "NA", seen.kvm and "host" or "NA"
end

return fact {
  summary = "Ansible's `virtualization_type` and `virtualization_role`, for the usual containers and hypervisors.",
  stable = true,
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local kind, role = kind_of(fields_of(out.stdout))
    local found = { virtualization_type = kind, virtualization_role = role }
    return ordered("!virtualization_type !virtualization_role", found)
  end,
}
