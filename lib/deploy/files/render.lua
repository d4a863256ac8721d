-- The arguments of an operation that renders a template, and the rendering.

local render = {}

---@param src Argument
---@return table<string, Argument>
function render.args(src)
  return {
    src = src,
    data = { "table", doc = "Further names for the template." },
    ansible = { "boolean", default = false, doc = "Give what Ansible would, with its variables, facts and filters." },
    trim_blocks = { "boolean", doc = "Drop the newline after a block tag. It is on only with `ansible`." },
    lstrip_blocks = { "boolean", default = false, doc = "Drop the spaces before a block tag." },
  }
end

--- Sets `args.content` to what the file `args.src` gives, or else the text `args.content`.
---@param args table
function render.prepare(args)
  local options = { trim_blocks = args.trim_blocks, lstrip_blocks = args.lstrip_blocks, ansible = args.ansible }
  local text = args.content --[[@as string]]
  args.content = args.src and render_template(args.src, args.data, options)
    or fs.content(render_string(text, args.data, options))
  args.data = nil
end

return render
