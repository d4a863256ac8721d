local put = require "ansible.modules._put"

---@param text string
---@return AnsibleArgument
local function only(text)
  return { "str", default = text, choices = { text } }
end

return ansible.module {
  summary = "Keep a file equal to a rendered template.",
  differences = put.differences,
  args = put.args {
    src = { "str", required = true },
    force = { "bool", default = true },
    follow = { "bool", default = false },
    trim_blocks = { "bool", default = true },
    lstrip_blocks = { "bool", default = false },
    newline_sequence = { "str", default = "\n", choices = { "\n", "\r\n", "\\n", "\\r\\n" } },
    output_encoding = { "str", default = "utf-8", choices = { "utf-8", "UTF-8", "utf8" } },
    block_start_string = only "{%",
    block_end_string = only "%}",
    variable_start_string = only "{{",
    variable_end_string = only "}}",
    comment_start_string = only "{#",
    comment_end_string = only "#}",
  },
  run = function(args, task)
    local path = task:find("templates", args.src)
    local crlf = args.newline_sequence == "\r\n" or args.newline_sequence == "\\r\\n"
    local options = { trim_blocks = args.trim_blocks, lstrip_blocks = args.lstrip_blocks, crlf = crlf }
    return put.file(args, task, {
      content = task:render(path, options, { template_destpath = args.dest, template_path = args.src }),
      file_name = path:match("[^/]*$"),
      mode = args.mode == "preserve" and assert(put.source_stat(path)).mode or nil,
    })
  end,
}
