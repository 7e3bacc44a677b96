-- Times are milliseconds since the Unix epoch. Ids and fingerprints are 16 bytes. Enums are their
-- fixed numbers, and have a CHECK only where a reader could not tolerate an unknown one.
--
-- An index that is written in no order costs a page a row, and so decides the speed. Ids are
-- UUIDv7, so an index that is led by an id or a time is written at its end. Claiming and settling
-- write no scattered index, and submitting writes two. There are no foreign keys, each of which
-- would cost a lookup a row.

CREATE TABLE store (
    -- The sealed key that fingerprints are made with.
    secret          BLOB,
    -- A token is sealed to its device's key, so keys are handed out before their rows exist.
    last_device_key INTEGER NOT NULL
) STRICT;
INSERT INTO store VALUES (NULL, 0);

CREATE TABLE apps (
    key            INTEGER PRIMARY KEY AUTOINCREMENT,
    name           TEXT NOT NULL UNIQUE,
    pause          INTEGER CHECK (pause BETWEEN 1 AND 2),
    discards       INTEGER NOT NULL DEFAULT 0,
    worker_seen_at INTEGER
) STRICT;

CREATE TABLE routes (
    key         INTEGER PRIMARY KEY AUTOINCREMENT,
    app         INTEGER NOT NULL,
    provider    TEXT NOT NULL,
    environment TEXT NOT NULL,
    health      TEXT,
    UNIQUE (app, provider, environment)
) STRICT;

CREATE TABLE recipients (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    app INTEGER NOT NULL,
    id  TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX recipients_by_id ON recipients (app, id);
CREATE INDEX recipients_by_app ON recipients (app);

-- Apart from recipients, so that asking costs next to nothing while few have any.
CREATE TABLE preferences (
    recipient INTEGER PRIMARY KEY,
    json      TEXT NOT NULL
) STRICT;

CREATE TABLE devices (
    key                INTEGER PRIMARY KEY,
    recipient          INTEGER NOT NULL,
    id                 TEXT NOT NULL,
    provider           TEXT NOT NULL,
    route              INTEGER NOT NULL,
    sandbox            INTEGER,
    token              BLOB,
    token_fingerprint  BLOB,
    envelope_key       BLOB,
    name               TEXT,
    locale             TEXT,
    timezone           TEXT,
    push               INTEGER NOT NULL,
    render             INTEGER NOT NULL,
    generation         INTEGER NOT NULL,
    token_generation   INTEGER NOT NULL,
    revoked_generation INTEGER NOT NULL,
    created_at         INTEGER NOT NULL,
    registered_at      INTEGER NOT NULL,
    revoked_reason     INTEGER,
    revoked_at         INTEGER
) STRICT;
CREATE INDEX devices_by_recipient ON devices (recipient);
CREATE UNIQUE INDEX devices_by_token ON devices (token_fingerprint)
    WHERE token_fingerprint IS NOT NULL;

-- It keeps its rowid: without one, rows this large would crowd the inner pages of the tree.
CREATE TABLE contents (
    id     BLOB NOT NULL UNIQUE,
    sealed BLOB NOT NULL
) STRICT;

CREATE TABLE notifications (
    id                BLOB PRIMARY KEY CHECK (length(id) = 16),
    app               INTEGER NOT NULL,
    recipient         INTEGER,
    broadcast         BLOB,
    only_device       INTEGER,
    category          TEXT NOT NULL,
    -- 1 scheduled, 2 released, 3 trimmed, 4 archived.
    phase             INTEGER NOT NULL CHECK (phase BETWEEN 1 AND 4),
    -- 0 not in history, 1 unread, 2 read.
    inbox             INTEGER NOT NULL CHECK (inbox BETWEEN 0 AND 2),
    wants_history     INTEGER NOT NULL,
    has_content       INTEGER NOT NULL,
    key               BLOB,
    digest            BLOB,
    resolution        BLOB,
    created_at        INTEGER NOT NULL,
    occurred_at       INTEGER NOT NULL,
    send_at           INTEGER,
    release_at        INTEGER NOT NULL,
    expires_at        INTEGER NOT NULL,
    deduplicate_until INTEGER NOT NULL,
    read_at           INTEGER,
    resolved_at       INTEGER,
    stop              INTEGER,
    stopped_at        INTEGER,
    withdrawn         INTEGER NOT NULL,
    skipped           TEXT
) STRICT, WITHOUT ROWID;
-- The two scattered ones. History is a merge of ranges of the first, and the unread count is one.
CREATE INDEX notifications_by_recipient ON notifications (recipient, inbox, release_at, id);
CREATE UNIQUE INDEX notifications_by_key ON notifications (key) WHERE key IS NOT NULL;
CREATE INDEX notifications_scheduled ON notifications (app, release_at, id) WHERE phase = 1;
CREATE INDEX notifications_released ON notifications (app, release_at, id) WHERE phase = 2;
CREATE INDEX notifications_trimmed ON notifications (app, deduplicate_until, id) WHERE phase = 3;
CREATE INDEX notifications_in_history ON notifications (app, release_at, id) WHERE inbox <> 0;
CREATE INDEX notifications_by_resolution ON notifications (resolution, recipient, id)
    WHERE resolution IS NOT NULL;
CREATE INDEX notifications_by_broadcast ON notifications (broadcast)
    WHERE broadcast IS NOT NULL AND has_content;

-- The queue. A row moves to finished_deliveries when it ends, so this table is only the backlog.
CREATE TABLE open_deliveries (
    -- A row whose id could not be named again would stay at the head of its lane for ever.
    notification BLOB NOT NULL CHECK (length(notification) = 16),
    id           BLOB NOT NULL CHECK (length(id) = 16),
    app          INTEGER NOT NULL,
    recipient    INTEGER NOT NULL,
    broadcast    BLOB,
    resolution   BLOB,
    occurred_at  INTEGER NOT NULL,
    device       INTEGER NOT NULL,
    discards     INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL,
    redriven     INTEGER NOT NULL,
    generation   INTEGER NOT NULL,
    route        INTEGER NOT NULL,
    provider     TEXT NOT NULL,
    received_at  INTEGER,
    opened_at    INTEGER,
    -- 1 pending, 2 sending, 3 retrying, 4 ticketed.
    state        INTEGER NOT NULL CHECK (state BETWEEN 1 AND 4),
    code         INTEGER,
    attempts     INTEGER NOT NULL,
    due_at       INTEGER NOT NULL,
    stop         INTEGER,
    ticket       TEXT,
    ticketed_at  INTEGER,
    log          TEXT,
    lane         INTEGER NOT NULL,
    PRIMARY KEY (notification, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX open_deliveries_due ON open_deliveries (route, lane, due_at, notification, id);

CREATE TABLE finished_deliveries (
    notification BLOB NOT NULL,
    id           BLOB NOT NULL,
    app          INTEGER NOT NULL,
    recipient    INTEGER NOT NULL,
    broadcast    BLOB,
    resolution   BLOB,
    occurred_at  INTEGER NOT NULL,
    device       INTEGER NOT NULL,
    discards     INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL,
    redriven     INTEGER NOT NULL,
    generation   INTEGER NOT NULL,
    route        INTEGER NOT NULL,
    provider     TEXT NOT NULL,
    received_at  INTEGER,
    opened_at    INTEGER,
    -- 5 accepted, 6 failed, 7 expired, 8 cancelled.
    state        INTEGER NOT NULL CHECK (state BETWEEN 5 AND 8),
    code         INTEGER,
    attempts     INTEGER NOT NULL,
    due_at       INTEGER NOT NULL,
    stop         INTEGER,
    ticket       TEXT,
    ticketed_at  INTEGER,
    log          TEXT,
    PRIMARY KEY (notification, id)
) STRICT, WITHOUT ROWID;
-- Operators look for the few that went wrong, and the many that did not pay nothing for it.
CREATE INDEX finished_deliveries_unaccepted ON finished_deliveries (app, state, notification, id)
    WHERE state <> 5;

CREATE TABLE resolutions (
    -- 0 for the whole app, since a primary key holds no NULL.
    recipient      INTEGER NOT NULL,
    key            BLOB NOT NULL,
    app            INTEGER NOT NULL,
    occurred_at    INTEGER NOT NULL,
    withdraw_until INTEGER,
    keep_until     INTEGER NOT NULL,
    swept          INTEGER NOT NULL,
    PRIMARY KEY (recipient, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX resolutions_by_app ON resolutions (app, swept, keep_until);

CREATE TABLE collapse_marks (
    recipient    INTEGER NOT NULL,
    key          BLOB NOT NULL,
    app          INTEGER NOT NULL,
    occurred_at  INTEGER NOT NULL,
    notification BLOB NOT NULL,
    keep_until   INTEGER NOT NULL,
    PRIMARY KEY (recipient, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX collapse_marks_by_app ON collapse_marks (app, keep_until);

CREATE TABLE broadcasts (
    id                BLOB PRIMARY KEY CHECK (length(id) = 16),
    app               INTEGER NOT NULL,
    topic             TEXT,
    category          TEXT NOT NULL,
    -- 1 scheduled, 2 running, 3 done, 4 cancelled.
    state             INTEGER NOT NULL CHECK (state BETWEEN 1 AND 4),
    wants_history     INTEGER NOT NULL,
    rate              INTEGER,
    key               BLOB,
    digest            BLOB,
    resolution        BLOB,
    created_at        INTEGER NOT NULL,
    occurred_at       INTEGER NOT NULL,
    send_at           INTEGER,
    expires_at        INTEGER NOT NULL,
    deduplicate_until INTEGER NOT NULL,
    due_at            INTEGER NOT NULL,
    cursor            INTEGER,
    recipients        INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX broadcasts_by_app ON broadcasts (app, id);
CREATE UNIQUE INDEX broadcasts_by_key ON broadcasts (key) WHERE key IS NOT NULL;
CREATE INDEX broadcasts_open ON broadcasts (app, due_at, id) WHERE state <= 2;

CREATE TABLE subscriptions (
    app       INTEGER NOT NULL,
    topic     TEXT NOT NULL,
    recipient INTEGER NOT NULL,
    PRIMARY KEY (app, topic, recipient)
) STRICT, WITHOUT ROWID;
CREATE INDEX subscriptions_by_recipient ON subscriptions (recipient, topic);

CREATE TABLE webhooks (
    id         BLOB NOT NULL UNIQUE CHECK (length(id) = 16),
    app        INTEGER NOT NULL,
    recipient  INTEGER,
    body       TEXT NOT NULL,
    attempts   INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    due_at     INTEGER NOT NULL
) STRICT;
CREATE INDEX webhooks_due ON webhooks (app, due_at, id);
CREATE INDEX webhooks_by_age ON webhooks (app, created_at);
CREATE INDEX webhooks_by_recipient ON webhooks (recipient) WHERE recipient IS NOT NULL;

CREATE TABLE tallies (
    app       INTEGER NOT NULL,
    period    INTEGER NOT NULL,
    -- Empty for no broadcast, and 0 for no code, since a primary key holds no NULL.
    broadcast BLOB NOT NULL,
    provider  TEXT NOT NULL,
    state     INTEGER NOT NULL CHECK (state BETWEEN 1 AND 8),
    code      INTEGER NOT NULL,
    count     INTEGER NOT NULL,
    PRIMARY KEY (app, period, broadcast, provider, state, code)
) STRICT, WITHOUT ROWID;
CREATE INDEX tallies_by_broadcast ON tallies (broadcast) WHERE broadcast <> x'';
