local ordered = require "facts.ansible._ordered"

local NAMES =
  "!processor !processor_count !processor_cores !processor_threads_per_core !processor_vcpus processor_nproc flags"
local LISTED = { processor = true, vendor_id = true, ["model name"] = true }

return fact {
  summary = "Ansible's `processor_vcpus` and its relatives, on x86 and ARM.",
  stable = true,
  command = function()
    return sh "unset OMP_NUM_THREADS OMP_THREAD_LIMIT; uname -m && nproc && cat /proc/cpuinfo"
  end,
  parse = function(out)
    local machine, usable = out.stdout:match("^(%S+)\n(%d+)")
    local listed, first, sockets, socket_count, count = json.list {}, {}, {}, 0, 0
    for key, value in out.stdout:gmatch("\n([^:\n]-)%s*: *([^\n]*)") do
      first[key] = first[key] or value
      listed[#listed + 1] = LISTED[key] and value:match("^(.-)%s*$") or nil
      if key == "processor" then
        count = count + 1
      elseif key == "physical id" and not sockets[value] then
        sockets[value], socket_count = true, socket_count + 1
      end
    end
    local found = { processor_nproc = tonumber(usable) }
    for flag in (first.flags or ""):gmatch("%S+") do
      found.flags = found.flags or json.list {}
      table.insert(found.flags, flag)
    end
    if machine == "x86_64" or machine == "aarch64" or machine:find("^i.86$") or machine:find("^arm") then
      local cores = tonumber(first["cpu cores"] or "") or 1
      found.processor, found.processor_cores = listed, cores
      found.processor_count = socket_count > 0 and socket_count or count
      local threads = (tonumber(first.siblings or "") or cores) / cores
      -- With cores of two kinds, the threads are no whole number for each.
      found.processor_threads_per_core = math.tointeger(threads)
      found.processor_vcpus = count
    end
    return ordered(NAMES, found)
  end,
}
