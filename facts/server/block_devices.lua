return fact {
  summary = "The disks and partitions by path, each with its `size` in MiB.",
  details = "`facts.server.mounts` says where they are mounted, and `facts.server.disk` how full they are.",
  example = [[host:get(facts.server.block_devices())["/dev/vdb"] ~= nil]],
  returns = "table<string, { size: integer }>",
  command = function()
    return { "cat", "/proc/partitions" }
  end,
  parse = function(out)
    local devices = {}
    for blocks, name in out.stdout:gmatch("\n *%d+ +%d+ +(%d+) (%S+)") do
      devices["/dev/" .. name] = { size = tonumber(blocks) // 1024 }
    end
    return devices
  end,
}
