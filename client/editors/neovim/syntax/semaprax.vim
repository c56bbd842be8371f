if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'semaprax'

syntax keyword semapraxContract requires ensures result
syntax keyword semapraxKeyword module permit resource fn own borrow shared uses let mut
syntax keyword semapraxKeyword if else match while for in return break continue yield with unsafe
" These may also be names, so only their place marks them.
syntax match semapraxKeyword "\v<(record|variant|class|interface|protocol|impl|session|agent|law|use|import|from|as|evidence)\ze\s+[A-Za-z_"]"
syntax keyword semapraxType i64 i32 u8 usize f32 f64 bool char string str
syntax match semapraxType "\<\u\w*"
syntax keyword semapraxBoolean true false
syntax match semapraxNumber "\v<\d+(\.\d+([eE][+-]?\d+)?)?(i32|u8|usize|f32|f64)?>"
syntax match semapraxAttribute "@\w\+"
syntax match semapraxCharacter "\v'([^'\\]|\\u\{\x+\}|\\.)'"
syntax region semapraxString start=+"+ skip=+\\.+ end=+"+
syntax match semapraxComment "//.*" contains=@Spell
syntax match semapraxDirective "//@.*"

highlight default link semapraxContract Special
highlight default link semapraxKeyword Keyword
highlight default link semapraxType Type
highlight default link semapraxBoolean Boolean
highlight default link semapraxNumber Number
highlight default link semapraxAttribute PreProc
highlight default link semapraxCharacter Character
highlight default link semapraxString String
highlight default link semapraxComment Comment
highlight default link semapraxDirective SpecialComment
