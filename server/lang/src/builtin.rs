//! The table of compiler-owned functions.

/// All that the language says of a built-in, but for what it computes.
#[derive(Debug)]
pub struct Info {
    pub name: &'static str,
    pub params: &'static [Param],
    pub result: Shape,
    pub effects: &'static [&'static str],
    /// Its result may be too large to hold, which ends the run without a failure.
    pub allocates: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub shape: Shape,
    /// The argument moves into the call.
    pub consumed: bool,
}

/// A type in a signature. `T` and `K` stand for the type arguments of the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    I64,
    I32,
    U8,
    Usize,
    Bool,
    Char,
    F64,
    String,
    Str,
    Slice,
    Bytes,
    /// Of any length.
    Array,
    OptionI64,
    OptionU8,
    OptionUsize,
    Reader,
    List,
    ListStep,
    VecOfString,
    T,
    K,
    VecT,
    BoxT,
    IterT,
    IterStepT,
    MapKT,
    SetK,
    /// Any number of `T`.
    Items,
    /// A literal that names a field of `T`. In the HIR it is the field's index.
    FieldName,
    /// The type of that field.
    Field,
    /// The same, with a `string` or `Bytes` as a view.
    FieldView,
    /// A literal such as `"f:desc,g:asc"`. In the HIR each key is a field's index and then a `bool`,
    /// which is true for `desc`.
    SortKeys,
    /// A template and its values. In the HIR they are the pieces to join, in order.
    Format,
}

const STDOUT: &str = "process.stdout.write";
const STDERR: &str = "process.stderr.write";
const ARGS: &str = "process.args.read";
const STDIN: &str = "process.stdin.read";
const ENV: &str = "process.environment.read";
const EXECUTE: &str = "process.execute";
const FS_READ: &str = "fs.read";
const FS_WRITE: &str = "fs.write";
const CONNECT: &str = "network.connect";
const NET_READ: &str = "network.read";
const NET_WRITE: &str = "network.write";
const TLS: &str = "network.tls";
const LISTEN: &str = "network.listen";
const ACCEPT: &str = "network.accept";
const HTTP: &str = "network.http";

macro_rules! builtins {
    ($($(#[$doc:meta])* $variant:ident $name:literal ($($($own:lifetime)? $param:ident),*) -> $result:ident
        $(uses $effect:ident)* $(, $allocates:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin {
            $($(#[$doc])* $variant,)*
        }

        impl Builtin {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn info(self) -> &'static Info {
                static TABLE: &[Info] = &[$(Info {
                    name: $name,
                    params: &[$(Param { shape: Shape::$param, consumed: builtins!(@has $($own)?) }),*],
                    result: Shape::$result,
                    effects: &[$($effect),*],
                    allocates: builtins!(@has $($allocates)?),
                },)*];
                &TABLE[self as usize]
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
    (@has $($word:tt)?) => { !stringify!($($word)?).is_empty() };
}

impl Builtin {
    pub fn name(self) -> &'static str {
        self.info().name
    }
}

builtins! {
    I64FromU8 "i64_from_u8" (U8) -> I64;
    I64FromI32 "i64_from_i32" (I32) -> I64;
    UsizeFromU8 "usize_from_u8" (U8) -> Usize;
    UsizeFromI64 "usize_from_i64" (I64) -> Usize;
    I64FromUsize "i64_from_usize" (Usize) -> I64;
    U8FromI64 "u8_from_i64" (I64) -> U8;
    CharFromU8 "char_from_u8" (U8) -> Char;
    CharFromI64 "char_from_i64" (I64) -> Char;
    F64FromI64 "f64_from_i64" (I64) -> F64;
    I64FromF64 "i64_from_f64" (F64) -> I64;

    StringLen "string_len" (String) -> I64;
    StrLenBytes "str_len_bytes" (Str) -> I64;
    StringLenChars "string_len_chars" (String) -> I64;
    StringIsEmpty "string_is_empty" (String) -> Bool;
    StrIsEmpty "str_is_empty" (Str) -> Bool;
    StringStartsWith "string_starts_with" (String, String) -> Bool;
    StringContains "string_contains" (String, String) -> Bool;
    StrStartsWith "str_starts_with" (Str, Str) -> Bool;
    StrContains "str_contains" (Str, Str) -> Bool;
    StringCompare "string_compare" (String, String) -> I64;
    StringConcat "string_concat" ('own String, 'own String) -> String, allocates;
    StringFormat "string_format" ('own Format) -> String, allocates;
    StringFromChar "string_from_char" (Char) -> String;
    StringFromI64 "string_from_i64" (I64) -> String;
    StringFromUsize "string_from_usize" (Usize) -> String;
    StringFromStr "string_from_str" (Str) -> String;
    StringTake "string_take" ('own String) -> String;
    StringFromUtf8 "string_from_utf8" (Slice) -> String;
    StringSlice "string_slice" (String, I64, I64) -> String;
    StringFind "string_find" (String, String, I64) -> I64;
    StringByteAt "string_byte_at" (String, I64) -> I64;
    StringTrim "string_trim" (String) -> String;
    StringToI64 "string_to_i64" (String) -> OptionI64;
    StringAsStr "string_as_str" (String) -> Str;
    StrByteAt "str_byte_at" (Str, Usize) -> OptionU8;

    StrAsBytes "str_as_bytes" (Str) -> Slice;
    BytesAsSlice "bytes_as_slice" (Bytes) -> Slice;
    ArrayAsSlice "array_as_slice" (Array) -> Slice;
    ByteLen "byte_len" (Slice) -> Usize;
    ByteGet "byte_get" (Slice, Usize) -> OptionU8;
    ByteRange "byte_range" (Slice, Usize, Usize) -> Slice;
    ByteZeroPrefix "byte_zero_prefix" (Slice) -> Usize;
    BytePrefixClass "byte_prefix_class" (Slice, Usize, Usize, U8, U8, U8, U8) -> Usize;
    ByteReadLe "byte_read_le" (Slice, Usize, Usize) -> OptionUsize;
    BytesCopy "bytes_copy" (Slice) -> Bytes, allocates;
    BytesZeroed "bytes_zeroed" (Usize) -> Bytes, allocates;
    BytesZeroedBounded "bytes_zeroed_bounded" (Usize, Usize) -> Bytes, allocates;
    BytesSet "bytes_set" ('own Bytes, Usize, U8) -> Bytes;
    BytesSet5 "bytes_set5" ('own Bytes, Usize, U8, U8, U8, U8, U8) -> Bytes;
    BytesSet1Or5 "bytes_set1_or5_from_slice" ('own Bytes, Usize, U8, Slice, Usize) -> Bytes;
    BytesSet1Or6Or48 "bytes_set1_or6_or48_from_slice" ('own Bytes, Usize, U8, Slice, Usize) -> Bytes;

    VecWithCapacity "vec_with_capacity" (Usize) -> VecT;
    VecOf "vec_of" ('own Items) -> VecT;
    VecPush "vec_push" ('own VecT, 'own T) -> VecT;
    VecLen "vec_len" (VecT) -> Usize;
    VecCapacity "vec_capacity" (VecT) -> Usize;
    VecGet "vec_get" (VecT, Usize) -> T;
    VecCloneAt "vec_clone_at" (VecT, Usize) -> T;
    VecStrAt "vec_str_at" (VecOfString, Usize) -> Str;
    VecField "vec_field" (VecT, Usize, FieldName) -> FieldView;
    VecSet "vec_set" ('own VecT, Usize, 'own T) -> VecT;
    VecReplace "vec_replace" ('own VecT, Usize, 'own T) -> VecT;
    VecUpdateField "vec_update_field" ('own VecT, Usize, 'own Field, FieldName) -> VecT;
    VecReserveExact "vec_reserve_exact" ('own VecT, Usize) -> VecT;
    VecReserveOwned "vec_reserve_owned" ('own VecT, Usize) -> VecT;
    VecClear "vec_clear" ('own VecT) -> VecT;
    VecSort "vec_sort" ('own VecT) -> VecT;
    VecSortOwned "vec_sort_owned" ('own VecT) -> VecT;
    VecSortBy "vec_sort_by" ('own VecT, SortKeys) -> VecT;
    VecUniqueBy "vec_unique_by" (VecT, FieldName) -> Bool;
    VecIntoIter "vec_into_iter" ('own VecT) -> IterT;
    IterNext "iter_next" ('own IterT) -> IterStepT;

    BoxNew "box_new" ('own T) -> BoxT;
    BoxGet "box_get" (BoxT) -> T;
    BoxIntoInner "box_into_inner" ('own BoxT) -> T;
    ListNil "list_nil" () -> List;
    ListCons "list_cons" (I64, List) -> List, allocates;
    ListUncons "list_uncons" (List) -> ListStep;

    MapNew "map_new" (Usize) -> MapKT;
    MapSet "map_set" ('own MapKT, K, T) -> MapKT;
    MapAdd "map_add" ('own MapKT, K, I64) -> MapKT;
    MapRemove "map_remove" ('own MapKT, K) -> MapKT;
    MapGetOr "map_get_or" (MapKT, K, T) -> T;
    MapHas "map_has" (MapKT, K) -> Bool;
    MapLen "map_len" (MapKT) -> Usize;
    MapKeyAt "map_key_at" (MapKT, Usize) -> K;
    MapValueAt "map_value_at" (MapKT, Usize) -> T;
    SetNew "set_new" (Usize) -> SetK;
    SetInsert "set_insert" ('own SetK, K) -> SetK;
    SetRemove "set_remove" ('own SetK, K) -> SetK;
    SetHas "set_has" (SetK, K) -> Bool;
    SetLen "set_len" (SetK) -> Usize;
    SetKeyAt "set_key_at" (SetK, Usize) -> K;

    /// What an unknown function value gives: any value of the type. A run gives the first argument,
    /// which that value carries. If it has no state, the value itself and its arguments follow. Source
    /// cannot name it.
    UnknownResult "an unknown function" ('own T) -> T;

    StdoutWrite "stdout_write" (Slice) -> Usize uses STDOUT, allocates;
    StdoutAppend "stdout_append" (Slice) -> Usize uses STDOUT;
    StderrWrite "stderr_write" (Slice) -> Usize uses STDERR, allocates;
    StderrAppend "stderr_append" (Slice) -> Usize uses STDERR;
    ArgsLen "args_len" () -> Usize uses ARGS;
    ArgUtf8 "arg_utf8" (Usize) -> Str uses ARGS;
    StdinRead "stdin_read" () -> Bytes uses STDIN;
    StdinStreamOpen "stdin_stream_open" () -> Reader uses STDIN;
    StdinStreamNext "stdin_stream_next" ('own Reader) -> Reader uses STDIN;
    StdinStreamEof "stdin_stream_eof" (Reader) -> Bool;
    StdinStreamChunk "stdin_stream_chunk" (Reader) -> Slice;
    EnvLen "env_len" () -> Usize uses ENV;
    EnvNameUtf8 "env_name_utf8" (Usize) -> Str uses ENV;
    EnvValueUtf8 "env_value_utf8" (Usize) -> Str uses ENV;

    FileReadText "file_read_text" (Str) -> String uses FS_READ;
    FileRead "file_read" (Slice, Usize, Usize) -> Bytes uses FS_READ;
    FileList "file_list" (Slice, Usize, Usize) -> Bytes uses FS_READ;
    FileStat "file_stat" (Slice, Usize) -> Usize uses FS_READ;
    FileWriteNew "file_write_new" (Slice, Usize, Slice, Usize) -> Usize uses FS_WRITE;
    FileWriteAtomic "file_write_atomic" (Slice, Usize, Slice, Usize) -> Usize uses FS_WRITE;
    FileCreateDir "file_create_dir" (Slice, Usize) -> Usize uses FS_WRITE;
    FileRemove "file_remove" (Slice, Usize) -> Usize uses FS_WRITE;
    ProcessRun "process_run" (Usize, Slice, Usize, Slice, Usize, Usize, Usize, Usize) -> Bytes uses EXECUTE;
    NetConnect "net_connect" (Slice, Usize) -> Usize uses CONNECT;
    NetClose "net_close" (Usize) -> Usize uses CONNECT;
    NetSend "net_send" (Usize, Slice) -> Usize uses NET_WRITE;
    NetRecv "net_recv" (Usize, Usize) -> Bytes uses NET_READ;
    NetWait "net_wait" (Usize, Usize) -> Usize uses NET_READ;
    NetStreamStdout "net_stream_stdout" (Usize, Usize) -> Usize uses NET_READ uses STDOUT;
    NetTlsConnect "net_tls_connect" (Slice, Usize) -> Usize uses TLS;
    NetListen "net_listen" (Slice, Usize) -> Usize uses LISTEN;
    NetCloseListener "net_close_listener" (Usize) -> Usize uses LISTEN;
    NetAccept "net_accept" (Usize) -> Usize uses ACCEPT;
    NetTlsAccept "net_tls_accept" (Usize) -> Usize uses ACCEPT uses TLS;
    HttpsGet "https_get" (Slice, Usize) -> Bytes uses HTTP;
    HttpsPost "https_post" (Slice, Slice, Usize) -> Bytes uses HTTP;
}
