-- Types a line into a file, asks glovebox through Neovim's own commands, and prints what came of it as JSON.
local binary, file, typed = unpack(_G.arg)
vim.cmd('filetype on')
vim.lsp.config('glovebox', { cmd = { binary, 'lsp' }, filetypes = { 'typescript', 'python' }, root_markers = { 'tsconfig.json' } })
vim.lsp.enable('glovebox')

local function await(what, is_there)
  assert(vim.wait(100000, is_there, 20), 'no ' .. what)
end

local function places(ask)
  local found
  ask({ on_list = function(list) found = list.items end })
  await('locations', function() return found end)
  return vim.tbl_map(function(item) return vim.fs.basename(item.filename) .. ':' .. item.lnum end, found)
end

vim.cmd.edit(file)
await('server', function() return vim.lsp.get_clients({ bufnr = 0 })[1] end)
vim.api.nvim_buf_set_lines(0, -1, -1, false, { typed })
vim.api.nvim_win_set_cursor(0, { 3, 0 })
await('diagnostics', function() return vim.diagnostic.get(0)[1] end)

local seen = { error_line = vim.diagnostic.get(0)[1].lnum + 1 }
seen.definitions = places(vim.lsp.buf.definition)
seen.references = places(function(options) vim.lsp.buf.references(nil, options) end)
vim.lsp.buf.rename('gross')
await('rename', function() return vim.api.nvim_get_current_line():find('gross') end)
seen.buffers = {}
for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
  local text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n')
  seen.buffers[vim.fs.basename(vim.api.nvim_buf_get_name(buffer))] = text .. '\n'
end
io.stdout:write(vim.json.encode(seen))
