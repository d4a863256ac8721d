return fact {
  summary = "An id that is new after every boot.",
  command = function()
    return { "cat", "/proc/sys/kernel/random/boot_id" }
  end,
  parse = function(out)
    return out.stdout:match("^(%x+%-[%x-]+)%s*$") or refuse("the kernel gave no boot id")
  end,
}
