--- Neovim's own handler skips hidden buffers, which would keep an outdated verdict.
---@type lsp.Handler
local function refresh_hints(_, _, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  for buffer in pairs(client and client.attached_buffers or {}) do
    if vim.lsp.inlay_hint.is_enabled({ bufnr = buffer }) then
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end
  end
  return vim.NIL
end

-- With no root folder one server sees every buffer, and finds each one's project by itself.
---@type vim.lsp.Config
return {
  cmd = { 'semaprax-server', 'lsp' },
  filetypes = { 'semaprax' },
  handlers = { ['workspace/inlayHint/refresh'] = refresh_hints },
  on_attach = function(_, buffer)
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end,
}
