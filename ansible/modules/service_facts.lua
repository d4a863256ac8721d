return ansible.module {
  summary = "Set the fact `services`.",
  differences = { "It fails under OpenRC, and on a host that has chkconfig and no systemd." },
  reads_only = true,
  facts = { "services" },
  run = function(_, task)
    local services = task:get(facts.ansible.services())
    if not next(services) then
      return { skipped = true, msg = "no services were found" }
    end
    return { ansible_facts = { services = services } }
  end,
}
