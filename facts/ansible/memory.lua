local ordered = require "facts.ansible._ordered"

return fact {
  summary = "Ansible's `memtotal_mb`, `memory_mb` and their relatives.",
  stable = true,
  command = function()
    return { "cat", "/proc/meminfo" }
  end,
  parse = function(out)
    ---@param name string
    ---@return integer
    local function size(name)
      local kibibytes = ("\n" .. out.stdout):match("\n" .. name .. ":%s*(%d+)")
      return (tonumber(kibibytes or "") or refuse("/proc/meminfo has no " .. name)) // 1024
    end
    local total, free, swap, swap_free = size "MemTotal", size "MemFree", size "SwapTotal", size "SwapFree"
    local unused = free + size "Cached" + size "Buffers"
    return {
      memtotal_mb = total,
      memfree_mb = free,
      swaptotal_mb = swap,
      swapfree_mb = swap_free,
      memory_mb = ordered("real nocache swap", {
        real = ordered("total used free", { total = total, used = total - free, free = free }),
        nocache = ordered("free used", { free = unused, used = total - unused }),
        swap = ordered(
          "total free used cached",
          { total = swap, free = swap_free, used = swap - swap_free, cached = size "SwapCached" }
        ),
      }),
    }
  end,
}
