return fact {
  summary = "The SHA-256 of a file on the controller, such as a fetched copy, or false.",
  args = { { "string", name = "path", required = true, doc = "The file, from the script's folder." } },
  from = function()
    return {}
  end,
  parse = function(_, path)
    local readable, sum = pcall(controller.checksum, path)
    if not readable then
      refuse(tostring(sum):match("cannot read[^\n]*") or tostring(sum))
    end
    return sum
  end,
}
