-- A user's session in Neovim, with the plugin as it ships. `real.rs` lays out the files.

local patience = assert(tonumber(arg[1]))

---@param what string
---@param holds fun(): boolean
local function await(what, holds)
  if not vim.wait(patience, holds, 10) then
    error(('never saw %s: %s'):format(what, vim.inspect(vim.diagnostic.get())))
  end
  io.write(what, '\n')
end

---@param file string
---@return integer buffer
local function open(file)
  vim.cmd.edit(file)
  return vim.api.nvim_get_current_buf()
end

--- Moves the cursor to the first `text`.
---@param text string
---@return integer row, integer column
local function go_to(text)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search('\\V' .. text) > 0, text)
  local cursor = vim.api.nvim_win_get_cursor(0)
  return cursor[1] - 1, cursor[2]
end

---@param old string
---@param new string
local function replace(old, new)
  local row, column = go_to(old)
  vim.api.nvim_buf_set_text(0, row, column, row, column + #old, { new })
end

---@param buffer integer
---@param row integer
---@param label string
---@return boolean
local function is_hinted(buffer, row, label)
  for _, hint in ipairs(vim.lsp.inlay_hint.get({ bufnr = buffer })) do
    if hint.inlay_hint.position.line == row and hint.inlay_hint.label == label then
      return true
    end
  end
  return false
end

---@param buffer integer
---@return vim.Diagnostic?
local function first_error(buffer)
  return vim.diagnostic.get(buffer, { severity = vim.diagnostic.severity.ERROR })[1]
end

---@param kind string
local function act(kind)
  vim.lsp.buf.code_action({ context = { only = { kind }, diagnostics = {} }, apply = true })
end

vim.lsp.config('semaprax', { capabilities = { general = { positionEncodings = { arg[2] } } } })

local sums = open('sums 🦀.spx')
local row, column = go_to('ensures')
await('a false contract', function()
  return first_error(sums) ~= nil and is_hinted(sums, row, '✗ refuted')
end)
local refutation = assert(first_error(sums))
assert(vim.lsp.get_clients()[1].offset_encoding == arg[2])
assert(refutation.lnum == row and refutation.col == column, vim.inspect(refutation))
assert(refutation.end_col == column + #'ensures result > n', vim.inspect(refutation))
assert(vim.fn.synIDattr(vim.fn.synID(row + 1, column + 1, 1), 'name') == 'semapraxContract')

replace('result > n', 'result >= n')
await('it mended', function()
  return first_error(sums) == nil and is_hinted(sums, row, '✓ proved')
end)

local share = go_to('fn share')
await('a possible failure', function()
  return is_hinted(sums, share, '✗ safety refuted')
end)
go_to('total / people')
act('quickfix')
await('the suggested clause prove it', function()
  return is_hinted(sums, share, '✓ safety proved') and #vim.diagnostic.get(sums) == 0
end)
assert(vim.bo[sums].modified)

local app = open('shop/src/app.spx')
local promise = go_to('ensures')
await('the importer proved', function()
  return is_hinted(app, promise, '✓ proved')
end)
act('source')
await('a certificate', function()
  return vim.fn.glob('shop/src/*.certificate.json') ~= ''
end)

go_to('total(count)')
vim.lsp.buf.definition()
await('the imported module', function()
  return vim.endswith(vim.api.nvim_buf_get_name(0), 'price.spx')
end)
replace('* 25', '* 26')
await('the importer refuted', function()
  return first_error(app) ~= nil and is_hinted(app, promise, '✗ refuted')
end)
