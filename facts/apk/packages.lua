return fact {
  summary = "The version of each installed package, by name.",
  details = 'One whose files or script failed reads "1.0-r0 (broken)".',
  returns = "table<string, string>",
  large = true,
  requires = "apk",
  -- apk itself would load every index to answer, and would not say what is broken.
  command = function()
    return { "sed", "-n", "/^[PVf]:/p", "/lib/apk/db/installed" }
  end,
  parse = function(out)
    local versions, name = {}, ""
    for field, value in out.stdout:gmatch("(%a):([^\n]*)") do
      if field == "P" then
        name = value
      elseif field == "V" then
        versions[name] = value
      elseif value:find("[fs]") then
        versions[name] = versions[name] .. " (broken)"
      end
    end
    return versions
  end,
}
