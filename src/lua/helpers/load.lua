-- `load`, for text only: crafted bytecode can crash the VM.
local native, hidden, globals = ...

---@param chunk string|function
---@param name string?
---@param _ string? The mode.
---@param ... table The chunk's globals.
---@return function?, string?
return function(chunk, name, _, ...)
  local loaded, problem = hidden.load(chunk, name, "t", select("#", ...) == 0 and globals or (...))
  if not loaded then
    native.rethrow(problem)
  end
  return loaded, problem
end
