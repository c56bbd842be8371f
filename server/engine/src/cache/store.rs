//! Results that outlive the daemon, in an SQLite file that several daemons may share.
//!
//! No fault here reaches a request: a store that cannot be used is one with nothing in it.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior};

use crate::key::{Key, KeyBuilder};

/// The format's version is in the name, so that releases with different ones leave each other alone.
const FILE_NAME: &str = "results-v1.sqlite";
const MAX_ROWS: i64 = 250_000;
const LOCK_PATIENCE: Duration = Duration::from_millis(500);
const PAUSE_WHEN_LOCKED: Duration = Duration::from_secs(5);

/// There is no write-ahead log, since its index is mapped into memory, and truncating that file
/// would kill the daemon. There is no sync either, since each row has a checksum.
const SET_UP: &str = "
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS results (key BLOB NOT NULL UNIQUE, checksum BLOB NOT NULL, value BLOB NOT NULL);";

pub struct Store {
    path: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    connection: Option<Connection>,
    paused_until: Option<Instant>,
    has_warned: bool,
}

impl Store {
    /// Touches nothing until it is first used.
    pub fn new(folder: PathBuf) -> Self {
        Self {
            path: folder.join(FILE_NAME),
            state: Mutex::default(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The value of each key, or nothing at all.
    pub fn read(&self, keys: &[Key]) -> Vec<Option<Vec<u8>>> {
        let values = self.attempt(|connection| {
            let snapshot = connection.transaction()?;
            let mut select =
                snapshot.prepare_cached("SELECT checksum, value FROM results WHERE key = ?1")?;
            let rows = keys.iter().map(|key| {
                let row = select.query_row([key], |row| {
                    Ok((row.get::<_, Key>(0).ok(), row.get::<_, Vec<u8>>(1).ok()))
                });
                Ok(match row.optional()? {
                    Some((Some(sum), Some(value))) if sum == checksum(key, &value) => Some(value),
                    _ => None,
                })
            });
            rows.collect()
        });
        values.unwrap_or_default()
    }

    pub fn write(&self, rows: &[(Key, Vec<u8>)]) {
        self.attempt(|connection| {
            let batch = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let mut insert =
                batch.prepare_cached("INSERT OR REPLACE INTO results VALUES (?1, ?2, ?3)")?;
            for (key, value) in rows {
                insert.execute((key, checksum(key, value), value))?;
            }
            drop(insert);
            let oldest_kept = batch.last_insert_rowid().saturating_sub(MAX_ROWS);
            batch.execute("DELETE FROM results WHERE rowid < ?1", [oldest_kept])?;
            batch.commit()
        });
    }

    /// Tries twice: the second time with the file opened again, or made again if it was damaged.
    fn attempt<T>(&self, work: impl Fn(&mut Connection) -> rusqlite::Result<T>) -> Option<T> {
        let mut state = self.state.lock();
        for _ in 0..2 {
            if state
                .paused_until
                .is_some_and(|until| Instant::now() < until)
            {
                break;
            }
            let connection = state.connection.take().map_or_else(|| self.open(), Ok);
            let error = match connection
                .and_then(|mut connection| Ok((work(&mut connection)?, connection)))
            {
                Ok((value, connection)) => {
                    state.connection = Some(connection);
                    return Some(value);
                }
                Err(error) => error,
            };
            if !std::mem::replace(&mut state.has_warned, true) {
                tracing::warn!(
                    "cannot use the store {}, which costs only speed: {error}",
                    self.path.display()
                );
            }
            match error.sqlite_error_code() {
                Some(ErrorCode::DatabaseBusy) => {
                    state.paused_until = Some(Instant::now() + PAUSE_WHEN_LOCKED)
                }
                // `Unknown` is what a table of another shape gives.
                None
                | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) =>
                {
                    std::fs::remove_file(&self.path).ok();
                }
                _ => {}
            }
        }
        None
    }

    fn open(&self) -> rusqlite::Result<Connection> {
        if let Some(folder) = self.path.parent() {
            // Whoever can write the store can forge a verdict. If this fails, so does the opening.
            std::fs::DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(folder)
                .ok();
        }
        let connection = Connection::open(&self.path)?;
        connection.busy_timeout(LOCK_PATIENCE)?;
        connection.execute_batch(SET_UP)?;
        Ok(connection)
    }
}

fn checksum(key: &Key, value: &[u8]) -> Key {
    KeyBuilder::default().add(key).add(value).finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: Key = [7; 32];

    fn filled() -> (tempfile::TempDir, Store) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path().join("made/on/demand"));
        store.write(&[(KEY, b"refuted".to_vec())]);
        assert_eq!(
            store.read(&[[0; 32], KEY]),
            [None, Some(b"refuted".to_vec())]
        );
        (folder, store)
    }

    #[test]
    fn an_altered_value_is_not_believed() {
        let (_folder, store) = filled();
        let other = Connection::open(store.path()).unwrap();
        other
            .execute("UPDATE results SET value = ?1", [b"proved"])
            .unwrap();
        assert_eq!(store.read(&[KEY]), [None]);
    }

    #[test]
    fn a_damaged_or_deleted_file_is_made_again_while_in_use() {
        let damages: [fn(&Path); 4] = [
            |path| std::fs::write(path, [0xab; 9000]).unwrap(),
            |path| std::fs::write(path, []).unwrap(),
            |path| std::fs::remove_dir_all(path.parent().unwrap()).unwrap(),
            |path| {
                let reshape = "DROP TABLE results; CREATE TABLE results (other)";
                Connection::open(path)
                    .unwrap()
                    .execute_batch(reshape)
                    .unwrap();
            },
        ];
        for damage in damages {
            let (_folder, store) = filled();
            damage(store.path());
            store.write(&[(KEY, b"again".to_vec())]);
            let restarted = Store::new(store.path().parent().unwrap().to_owned());
            assert_eq!(restarted.read(&[KEY]), [Some(b"again".to_vec())]);
        }
    }

    #[test]
    fn a_full_or_read_only_store_still_gives_what_it_has() {
        for fault in ["PRAGMA max_page_count = 1", "PRAGMA query_only = ON"] {
            let (_folder, store) = filled();
            let refused = store.attempt(|connection| {
                connection.execute_batch(fault)?;
                connection.execute(
                    "INSERT INTO results VALUES (x'00', x'00', zeroblob(100000))",
                    [],
                )
            });
            assert_eq!(refused, None);
            assert_eq!(store.read(&[KEY]), [Some(b"refuted".to_vec())]);
        }
    }

    #[test]
    fn a_store_that_stays_locked_is_passed_over() {
        let (_folder, store) = filled();
        let other = Connection::open(store.path()).unwrap();
        other.execute_batch("BEGIN EXCLUSIVE").unwrap();
        assert!(store.read(&[KEY]).is_empty());
        assert!(store.path().exists());
    }
}
