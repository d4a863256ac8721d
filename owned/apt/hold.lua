return operation {
  summary = "A hold on a package.",
  args = { package = { "string", required = true } },
  steps = function(args)
    return step("apt.hold", { packages = args.package, present = false })
  end,
}
