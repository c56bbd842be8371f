//! Vectors of records and strings, maps, sets, lists, function values and the world.

use super::program::with_table;
use super::types::{I64, Type, USIZE};
use super::writer::Writer;

impl Writer {
    pub fn collection(&mut self, ty: Type, depth: usize) -> String {
        if !ty.is_owned()
            && self.one_in(2)
            && let Some(name) = self.named(ty)
        {
            return name;
        }
        let forms: &[&str] = match ty {
            Type::Function if self.one_in(2) => return self.closure(),
            Type::Function => &["halve", "share_of_100"],
            _ if depth > 0 && !self.one_in(3) => {
                let inner = self.collection(ty, depth - 1);
                return self.collection_update(&inner, ty, depth - 1);
            }
            Type::Rows => &[
                "vec_with_capacity<Row>(<index> % 5usize)",
                "vec_with_capacity<Row>(4095usize + <index>)",
                "vec_of<Row>(<row>, <row>, <row>)",
                "vec_sort_by<Row>(vec_of<Row>(<row>, <row>, <row>), \"score:desc,name:asc\")",
                "vec_sort_owned<Row>(vec_of<Row>(<row>, <row>))",
                "vec_reserve_owned<Row>(vec_of<Row>(<row>), 2usize)",
            ],
            Type::Spans => &[
                "vec_with_capacity<Span>(<index> % 5usize)",
                "vec_reserve_exact<Span>(vec_of<Span>(<Span>, <Span>), 1usize)",
            ],
            Type::Words => &[
                "vec_with_capacity<string>(<index> % 5usize)",
                "vec_reserve_owned<string>(vec_of<string>(<string>, <string>), 1usize)",
            ],
            Type::Counts => &[
                "map_new(<index> % 5usize)",
                "map_set(map_new(3usize), <text>, <i64>)",
            ],
            Type::Table => &[
                "map_new<i64, i64>(<index> % 5usize)",
                "map_new<i64, i64>(65535usize + <index>)",
                "map_set<i64, i64>(map_new<i64, i64>(3usize), <offset>, <i64>)",
            ],
            Type::Set => &[
                "set_new<i64>(<index> % 5usize)",
                "set_insert<i64>(set_new<i64>(2usize), <offset>)",
            ],
            _ => &["list_nil()", "list_cons(<i64>, list_nil())"],
        };
        let form = self.pick(forms);
        self.template(form, 0)
    }

    /// It captures a few numbers.
    fn closure(&mut self) -> String {
        let mut visible = self.variables.clone();
        visible.retain(|it| matches!(it.ty, Type::Int(_)) && it.name != "result");
        visible.truncate(3);
        let outer = std::mem::replace(&mut self.variables, visible);
        let was_in_clause = std::mem::replace(&mut self.in_clause, true);
        let (param, body) = (self.declare(I64, false), self.expr(I64, 1));
        (self.variables, self.in_clause) = (outer, was_in_clause);
        let body = with_table(&body).replace("table", &self.fresh_name());
        format!("(fn({param}: i64) -> i64 {{ {body} }})")
    }

    pub fn collection_update(&mut self, old: &str, ty: Type, depth: usize) -> String {
        let forms: &[&str] = match ty {
            Type::Rows => &[
                "vec_push<Row>(@, <row>)",
                "vec_replace<Row>(@, <index>, <row>)",
                "vec_update_field<Row>(@, <index>, <i64>, \"score\")",
                "vec_sort_by<Row>(@, \"score:desc\")",
                "vec_sort_by<Row>(@, \"name:asc,id:desc\")",
                "vec_sort_owned<Row>(@)",
            ],
            Type::Spans => &[
                "vec_push<Span>(@, <Span>)",
                "vec_set<Span>(@, <index>, <Span>)",
                "vec_sort<Span>(@)",
            ],
            Type::Words => &[
                "vec_push<string>(@, <string>)",
                "vec_replace<string>(@, <index>, <string>)",
                "vec_sort_owned<string>(@)",
            ],
            Type::Counts => &[
                "map_set(@, <text>, <i64>)",
                "map_add(@, <string>, <i64>)",
                "map_remove(@, <text>)",
            ],
            Type::Table => &[
                "map_set<i64, i64>(@, <offset>, <i64>)",
                "map_add<i64, i64>(@, <offset>, <i64>)",
                "map_remove<i64, i64>(@, <offset>)",
            ],
            Type::Set => &[
                "set_insert<i64>(@, <offset>)",
                "set_remove<i64>(@, <offset>)",
            ],
            _ => &[
                "list_cons(<i64>, @)",
                "(match list_uncons(@) { ListStep::Cons { head: #_, tail: # } => #, _ => list_nil(), })",
            ],
        };
        let form = self.pick(forms);
        // What fills a hole may hold the `@` of a hint.
        self.template(&form.replace('@', "\0"), depth)
            .replacen('\0', old, 1)
    }

    /// The ways to read a `ty` from `@`, which is a `collection`. `#` is a new name.
    pub fn collection_reads(collection: Type, ty: Type) -> &'static [&'static str] {
        match (collection, ty) {
            (Type::Rows, I64) => &[
                "vec_field<Row>(@, <index>, \"score\")",
                "vec_field<Row>(@, <index>, \"id\")",
                "str_len_bytes(vec_field<Row>(@, <index>, \"name\"))",
                "({ let # = vec_clone_at<Row>(@, <index>); #.id })",
            ],
            (Type::Rows, USIZE) => &["vec_len<Row>(@)", "vec_capacity<Row>(@)"],
            (Type::Rows, Type::Bool) => &[
                "vec_unique_by<Row>(@, \"score\")",
                "vec_unique_by<Row>(@, \"name\")",
            ],
            (Type::Spans, I64) => &[
                "vec_get<Span>(@, <index>).hi",
                "vec_get<Span>(@, <index>).lo",
            ],
            (Type::Spans, Type::Span) => &["vec_get<Span>(@, <index>)"],
            (Type::Words, I64) => &["str_len_bytes(vec_str_at(@, <index>))"],
            (Type::Words, Type::Bool) => &["(vec_clone_at<string>(@, <index>) <compare> <string>)"],
            (Type::Counts, I64) => &[
                "map_get_or(@, <text>, <i64>)",
                "map_value_at(@, <index>)",
                "string_len(map_key_at(@, <index>))",
            ],
            (Type::Counts, USIZE) => &["map_len(@)"],
            (Type::Counts, Type::Bool) => &["map_has(@, <string>)"],
            (Type::Table, I64) => &[
                "map_get_or<i64, i64>(@, <offset>, <i64>)",
                "map_key_at<i64, i64>(@, <index>)",
                "map_value_at<i64, i64>(@, <index>)",
            ],
            (Type::Table, USIZE) => &["map_len<i64, i64>(@)"],
            (Type::Table, Type::Bool) => &["map_has<i64, i64>(@, <offset>)"],
            (Type::Set, I64) => &["set_key_at<i64>(@, <index>)"],
            (Type::Set, USIZE) => &["set_len<i64>(@)"],
            (Type::Set, Type::Bool) => &["set_has<i64>(@, <offset>)"],
            (Type::List, I64) => &[
                "(match list_uncons(@) { ListStep::Cons { head: #, tail: #_ } => #, _ => -1, })",
                "list_total(@)",
            ],
            (Type::Function, I64) => &["@(<i64>)", "twice(@, <i64>)"],
            _ => &[],
        }
    }

    /// The head of a loop over a collection, with what it binds declared.
    pub fn collection_loop(&mut self) -> String {
        let rows = self.variable(|it| it.ty == Type::Rows && !it.assignable);
        let (row, drained) = (self.fresh_name(), self.expr(Type::Vec, 1));
        match rows {
            Some(rows) => format!(
                "for borrow {row} at {} in {} {{ let {} = {row}.score + str_len_bytes({row}.name);",
                self.declare(USIZE, false),
                rows.name,
                self.declare(I64, false)
            ),
            None => format!(
                "for own {} in vec_into_iter<i64>({drained}) {{",
                self.declare(I64, false)
            ),
        }
    }

    /// Reads or writes the world, in a way that some of the hosts of a generated program can answer.
    pub fn of_world(&mut self, ty: Type, depth: usize) -> Option<String> {
        let forms: &[&str] = match ty {
            _ if self.in_clause => return None,
            USIZE => &[
                "args_len()",
                "env_len()",
                "stdout_append(<Slice>)",
                "net_wait(1usize, <index>)",
                "net_send(1usize, <Slice>)",
                "file_stat(<Slice>, <index>)",
                "file_write_new(str_as_bytes(str\"a/b\"), <index>, <Slice>, <index>)",
                "({ let # = file_read(str_as_bytes(str\"a/../b\"), <index>, 65535usize + <index>); byte_len(bytes_as_slice(#)) })",
                "({ let # = bytes_zeroed(40000usize); stdout_append(bytes_as_slice(#)) })",
            ],
            I64 => &[
                "str_len_bytes(arg_utf8(<index>))",
                "str_len_bytes(env_name_utf8(<index>))",
                "str_len_bytes(env_value_utf8(<index>))",
                "({ let # = <string>; string_len(file_read_text(string_as_str(#))) })",
            ],
            Type::Option => &["string_to_i64(string_from_str(arg_utf8(<index>)))"],
            Type::Bool => &["str_starts_with(arg_utf8(<index>), str\"1\")"],
            _ => return None,
        };
        let form = self.pick(forms);
        Some(self.template(form, depth))
    }
}
