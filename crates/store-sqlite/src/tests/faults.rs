use std::future::pending;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;
use futures_util::future::join_all;
use pushwell_domain::ports::store::{Access, Ending, Store, Work};
use tokio::sync::oneshot;

use super::{Folder, content};
use crate::SqliteStore;
use crate::error::unavailable;

#[tokio::test]
async fn a_locked_file_fails_all_waiting_writes_and_no_read() {
    let folder = Folder::new();
    let (store, outsider) = (folder.open(), folder.outsider());
    let write = |number| {
        transact!(store, Write, |rows| rows.insert_contents(&[content(number, 9)]).await?)
    };
    outsider.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(transact!(store, Read, |rows| rows.count_sealed().await?).await, Ok(0));

    // More than the mailbox holds. If each waited by itself, this would take most of an hour.
    let locked = Err(unavailable("another process holds the file's lock"));
    assert_eq!(join_all((0..600).map(write)).await, vec![locked; 600]);

    let release = async { outsider.execute_batch("ROLLBACK").unwrap() };
    assert_eq!(tokio::join!(write(1), release).0, Ok(()));
}

#[tokio::test]
async fn a_full_disk_fails_the_whole_transaction_until_there_is_room() {
    let mut link = crate::open::memory().unwrap();
    // It ignores the error and goes on, after SQLite has rolled back by itself.
    let work = || -> Work {
        Box::new(|rows| {
            Box::pin(async move {
                for (number, size) in [(1, 9), (2, 1 << 20), (3, 9)] {
                    let _ = rows.insert_contents(&[content(number, size)]).await;
                }
                Ending::Commit
            })
        })
    };
    let now = Instant::now();
    link.until(now).pragma_update(None, "max_page_count", 100).unwrap();
    assert_eq!(link.run(Access::Write, work(), now).await, Err(unavailable("the disk is full")));
    let count = "SELECT count(*) FROM contents";
    assert_eq!(link.until(now).query_row(count, (), |row| row.get(0)), Ok(0));

    link.until(now).pragma_update(None, "max_page_count", 1000).unwrap();
    assert_eq!(link.run(Access::Write, work(), now).await, Ok(()));
    assert_eq!(link.until(now).query_row(count, (), |row| row.get(0)), Ok(3));
}

#[tokio::test]
async fn a_panic_undoes_its_work_and_stops_nothing() {
    let folder = Folder::new();
    for store in [folder.open(), SqliteStore::inline(None).unwrap()] {
        for access in [Access::Write, Access::Read] {
            let work: Work = Box::new(|rows| {
                Box::pin(async move {
                    let _ = rows.insert_contents(&[content(1, 9)]).await;
                    panic!("on purpose")
                })
            });
            assert_eq!(store.run(access, work).await, Err(unavailable("the work panicked")));
        }
        assert_eq!(transact!(store, Write, |rows| rows.count_sealed().await?).await, Ok(0));
        assert_eq!(transact!(store, Read, |rows| rows.count_sealed().await?).await, Ok(0));
    }
}

#[tokio::test]
async fn inline_work_that_is_dropped_halfway_is_undone() {
    let store = SqliteStore::inline(None).unwrap();
    let halfway = transact!(store, Write, |rows| {
        rows.insert_contents(&[content(1, 9)]).await?;
        pending::<()>().await;
    });
    assert_eq!(halfway.now_or_never(), None);
    assert_eq!(transact!(store, Write, |rows| rows.count_sealed().await?).await, Ok(0));
}

#[tokio::test]
async fn work_may_drop_the_last_reference_to_the_store() {
    let folder = Folder::new();
    let store = Arc::new(folder.open());
    let last = Arc::clone(&store);
    let (start, started) = oneshot::channel();
    let (resume, resumed) = oneshot::channel();
    let (finish, finished) = oneshot::channel();
    let run = transact!(*store, Write, |_rows| {
        start.send(()).unwrap();
        resumed.await.unwrap();
        drop(last);
        finish.send(()).unwrap();
    });
    tokio::select! {
        _ = run => panic!("the work has not been resumed"),
        _ = started => {}
    }
    drop(store);
    resume.send(()).unwrap();
    assert_eq!(finished.await, Ok(()));
}
