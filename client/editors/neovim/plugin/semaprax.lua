vim.lsp.enable('semaprax')
