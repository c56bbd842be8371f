//! The types that need no import. A collection is a record whose fields only hints may read.

use super::TypeId;
use crate::hir::Native;

pub(super) const SOURCE: &str = r#"module core;
@id("core.option") variant Option<T> {
    @id("core.option.none") None,
    @id("core.option.some") Some { @id("core.option.some.value") value: T },
}
@id("core.result") variant Result<T, E> {
    @id("core.result.ok") Ok { @id("core.result.ok.value") value: T },
    @id("core.result.err") Err { @id("core.result.err.error") error: E },
}
record Box<T> { value: T }
record Iter<T> { items: Vec<T> }
variant IterStep<T> { Done, Yield { item: T, rest: Iter<T> } }
record List<T> { items: Vec<T> }
variant ListStep { Nil, Cons { head: i64, tail: List<i64> } }
record Map<K, V> { entries: Vec<Entry<K, V>> }
record Set<K> { entries: Vec<Member<K>> }
record StdinReader { chunk: Bytes }
record Entry<K, V> { key: K, value: V }
record Member<K> { key: K }
variant Function<R> { constant { answer: R } }
"#;

// In the order of their declarations.
pub(super) const OPTION: TypeId = TypeId(0);
pub(super) const RESULT: TypeId = TypeId(1);
pub(super) const BOX: TypeId = TypeId(2);
pub(super) const ITER: TypeId = TypeId(3);
pub(super) const ITER_STEP: TypeId = TypeId(4);
pub(super) const LIST: TypeId = TypeId(5);
pub(super) const LIST_STEP: TypeId = TypeId(6);
pub(super) const MAP: TypeId = TypeId(7);
pub(super) const SET: TypeId = TypeId(8);
pub(super) const READER: TypeId = TypeId(9);
const ENTRY: TypeId = TypeId(10);
const MEMBER: TypeId = TypeId(11);
pub(super) const FUNCTION: TypeId = TypeId(12);

pub(super) fn native(declared: TypeId) -> Option<Native> {
    Some(match declared {
        BOX => Native::Box,
        ITER => Native::Iter,
        LIST => Native::List,
        MAP => Native::Map,
        SET => Native::Set,
        READER => Native::StdinReader,
        ENTRY | MEMBER => Native::Entry,
        FUNCTION => Native::Function,
        _ => return None,
    })
}
