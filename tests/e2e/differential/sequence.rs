//! Slices, strings, `Bytes` and `Vec`. An owner that is written here is always new, so nothing moves.

use super::types::{I64, Type, U8, USIZE};
use super::writer::Writer;

impl Writer {
    pub fn sequence(&mut self, ty: Type, depth: usize) -> String {
        let forms: &[&str] = match (ty, depth.checked_sub(1)) {
            (Type::Slice, _) => return self.slice(depth),
            (Type::String, None) if self.one_in(2) => return self.string_literal().to_owned(),
            (Type::String, None) => {
                return format!(
                    "({{ let {0} = {1}; {0} }})",
                    self.fresh_name(),
                    self.template("<text>", 0)
                );
            }
            (Type::String, _) => &[
                "string_concat(<string>, <string>)",
                "string_concat(<string>, <string>)",
                "string_from_i64(<i64>)",
                "string_from_usize(<usize>)",
                "string_from_char(<char>)",
                "string_trim(<text>)",
                "string_slice(<text>, <offset>, <offset>)",
                "string_from_utf8(<Slice>)",
                "string_format(\"{}-{}{}\", <i64>, <bool>, <string>)",
            ],
            (Type::Bytes, None) => &[
                "bytes_zeroed(3usize)",
                "bytes_copy(<Slice>)",
                "bytes_zeroed_bounded(<index>, 6usize)",
            ],
            (Type::Bytes, _) => &[
                "bytes_set(<Bytes>, <index>, <u8>)",
                "bytes_copy(<Slice>)",
                "bytes_set5(bytes_zeroed(6usize), <index>, <u8>, 1u8, 2u8, 3u8, 4u8)",
                "bytes_set1_or5_from_slice(bytes_zeroed(6usize), <index>, <u8>, <Slice>, <selector>)",
                "bytes_set1_or6_or48_from_slice(bytes_zeroed(49usize), <index>, <u8>, <Slice>, <selector>)",
            ],
            (_, None) => &[
                "vec_with_capacity<i64>(4usize)",
                "vec_of<i64>(<i64>, <i64>)",
                "vec_reserve_exact<i64>(vec_of<i64>(<i64>), 3usize)",
            ],
            _ => &[
                "vec_push<i64>(<Vec>, <i64>)",
                "vec_with_capacity<i64>(<usize> + 1usize)",
                "vec_sort<i64>(vec_of<i64>(<i64>, <i64>, <i64>))",
                "vec_reserve_exact<i64>(<Vec>, <index>)",
                "vec_set<i64>(<Vec>, <index>, <i64>)",
            ],
        };
        let form = self.pick(forms);
        self.template(form, depth.saturating_sub(1))
    }

    fn slice(&mut self, depth: usize) -> String {
        let owner = self.variable(|variable| {
            !variable.assignable && matches!(variable.ty, Type::Array | Type::Bytes | Type::String)
        });
        match owner
            .filter(|_| !self.one_in(3))
            .map(|owner| (owner.ty, owner.name))
        {
            Some((Type::Array, name)) => format!("array_as_slice({name})"),
            Some((Type::Bytes, name)) => format!("bytes_as_slice({name})"),
            Some((_, name)) => format!("str_as_bytes(string_as_str({name}))"),
            None => self.template("byte_range(<Slice>, <index>, <index>)", depth),
        }
    }

    /// Reads a `ty` from an owner.
    pub fn read_owner(&mut self, ty: Type, depth: usize) -> Option<String> {
        let owner =
            self.variable(|variable| variable.ty.is_owned() || variable.ty.is_collection())?;
        let forms: &[&str] = match (owner.ty, ty) {
            (Type::Vec, I64) => &["vec_get<i64>(@, <index>)", "total(@)"],
            (Type::Vec, Type::Bool) => &[
                "holds(@, <i64>)",
                "all_within(@, <i64>, <i64>)",
                "ascending(@)",
            ],
            (Type::Vec, USIZE) => &["vec_len<i64>(@)", "vec_capacity<i64>(@)"],
            (Type::Bytes, USIZE) => &["byte_len(bytes_as_slice(@))"],
            (Type::Bytes, U8) => &[
                "(match byte_get(bytes_as_slice(@), <index>) { Option::Some { value } => value, _ => 9u8, })",
            ],
            (Type::String, U8) => &[
                "(match str_byte_at(string_as_str(@), <index>) { Option::Some { value } => value, _ => 9u8, })",
            ],
            (Type::String, I64) => &[
                "string_len(@)",
                "string_len_chars(@)",
                "string_byte_at(@, <offset>)",
                "string_find(@, <string>, <offset>)",
                "string_compare(@, <string>)",
                "str_len_bytes(string_as_str(@))",
            ],
            (Type::String, Type::Bool) => &[
                "(@ <compare> <string>)",
                "string_is_empty(@)",
                "string_starts_with(@, <string>)",
                "string_contains(@, <string>)",
                "str_contains(string_as_str(@), str\"a\")",
            ],
            (Type::String, Type::Option) => &["string_to_i64(@)"],
            (collection, _) => Self::collection_reads(collection, ty),
        };
        let form = self.pick_any(forms)?.replace('@', &owner.name);
        Some(self.template(&form, depth))
    }

    /// The new value of the owner `name`.
    pub fn renewal(&mut self, name: &str, ty: Type, depth: usize) -> String {
        let forms: &[&str] = match ty {
            _ if ty.is_collection() => return self.collection_update(name, ty, depth),
            Type::String => &["string_concat(@, <string>)", "<string>"],
            Type::Bytes => &["bytes_set(@, <index>, <u8>)"],
            _ => &[
                "vec_push<i64>(@, <i64>)",
                "vec_push<i64>(@, <i64>)",
                "vec_set<i64>(@, <index>, <i64>)",
                "vec_reserve_exact<i64>(@, <index>)",
                "vec_sort<i64>(@)",
                "vec_clear<i64>(@)",
            ],
        };
        let form = self.pick(forms).replace('@', name);
        self.template(&form, depth)
    }
}
