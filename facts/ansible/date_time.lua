local ordered = require "facts.ansible._ordered"

local LOCAL = "year month weekday weekday_number weeknumber day hour minute second epoch tz tz_offset"
local NAMES = "year month weekday weekday_number weeknumber day hour minute second epoch epoch_int date time "
  .. "!iso8601_micro iso8601 !iso8601_basic iso8601_basic_short tz !tz_dst tz_offset"

-- The zone's name in summer is the one it has in January or in July, whichever is further ahead.
local PROBE = [[set -e
set -- $(date '+%Y %m %A %w %W %d %H %M %S %s %Z %z %N')
echo "$@"
date -u -d "@${10}" +%Y-%m-%dT%H:%M:%S
date -d "$1-01-01 12:00" '+%z %Z'
date -d "$1-07-01 12:00" '+%z %Z'
cat /proc/uptime]]

return fact {
  summary = "Ansible's `date_time` and `uptime_seconds`.",
  stable = true,
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local words, utc, first, first_zone, second, second_zone, uptime =
      out.stdout:match("^(.-)\n(.-)\n(%S+) (%S+)\n(%S+) (%S+)\n(%d+)")
    local now, next_word = {}, words:gmatch("%S+")
    for name in LOCAL:gmatch("%S+") do
      now[name] = next_word()
    end
    local micro = (next_word() or ""):match("^%d%d%d%d%d%d")
    now.epoch_int, now.iso8601 = now.epoch, utc .. "Z"
    now.date = ("%s-%s-%s"):format(now.year, now.month, now.day)
    now.time = ("%s:%s:%s"):format(now.hour, now.minute, now.second)
    now.iso8601_basic_short = (now.date .. "T" .. now.time):gsub("[-:]", "")
    now.iso8601_basic = micro and now.iso8601_basic_short .. micro
    now.iso8601_micro = micro and ("%s.%sZ"):format(utc, micro)
    now.tz_dst = tonumber(first) > tonumber(second) and first_zone or second_zone
    return { date_time = ordered(NAMES, now), uptime_seconds = tonumber(uptime) }
  end,
}
