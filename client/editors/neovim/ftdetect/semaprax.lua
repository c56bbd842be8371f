vim.filetype.add({ extension = { spx = 'semaprax' } })
