//! The compiler-owned functions of tiers 1 and 2.

macro_rules! builtins {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin {
            $($variant,)*
        }

        impl Builtin {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

builtins! {
    I64FromU8 = "i64_from_u8",
    I64FromI32 = "i64_from_i32",
    UsizeFromU8 = "usize_from_u8",
    UsizeFromI64 = "usize_from_i64",
    I64FromUsize = "i64_from_usize",
    U8FromI64 = "u8_from_i64",
    CharFromU8 = "char_from_u8",
    CharFromI64 = "char_from_i64",
    F64FromI64 = "f64_from_i64",
    I64FromF64 = "i64_from_f64",
    StringLen = "string_len",
    StrLenBytes = "str_len_bytes",
    StringLenChars = "string_len_chars",
    StringIsEmpty = "string_is_empty",
    StrIsEmpty = "str_is_empty",
    StringStartsWith = "string_starts_with",
    StringContains = "string_contains",
    StrStartsWith = "str_starts_with",
    StrContains = "str_contains",
    StringCompare = "string_compare",
    StringConcat = "string_concat",
    StringFromChar = "string_from_char",
    StringFromI64 = "string_from_i64",
    StringFromUsize = "string_from_usize",
    StringFromStr = "string_from_str",
    StringTake = "string_take",
    StringFromUtf8 = "string_from_utf8",
    StringSlice = "string_slice",
    StringFind = "string_find",
    StringByteAt = "string_byte_at",
    StringTrim = "string_trim",
    StringToI64 = "string_to_i64",
    StringAsStr = "string_as_str",
    StrAsBytes = "str_as_bytes",
    BytesAsSlice = "bytes_as_slice",
    ArrayAsSlice = "array_as_slice",
    ByteLen = "byte_len",
    ByteGet = "byte_get",
    StrByteAt = "str_byte_at",
    ByteRange = "byte_range",
    BytesCopy = "bytes_copy",
    BytesZeroed = "bytes_zeroed",
    BytesZeroedBounded = "bytes_zeroed_bounded",
    BytesSet = "bytes_set",
    BytesSet5 = "bytes_set5",
    VecWithCapacity = "vec_with_capacity",
    VecOf = "vec_of",
    VecPush = "vec_push",
    VecLen = "vec_len",
    VecCapacity = "vec_capacity",
    VecGet = "vec_get",
    VecSet = "vec_set",
    VecReserveExact = "vec_reserve_exact",
    VecClear = "vec_clear",
    VecSort = "vec_sort",
    StdoutWrite = "stdout_write",
    StdoutAppend = "stdout_append",
    StderrWrite = "stderr_write",
    StderrAppend = "stderr_append",
    ArgsLen = "args_len",
    ArgUtf8 = "arg_utf8",
    StdinRead = "stdin_read",
}
