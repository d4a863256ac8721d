return operation {
  summary = "Something that holds data, such as a database, a volume or a home. It is reported, and never removed.",
  plan = function()
    return nil, "it may hold data"
  end,
}
