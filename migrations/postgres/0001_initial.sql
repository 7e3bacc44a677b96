-- Runs with the store's schema as its search path.
--
-- Times are milliseconds since the Unix epoch, and a smallint is the number of an enum's value.
-- There are no foreign keys: the locks that the engine takes keep the references whole.
--
-- Some indexes have a predicate that holds for every row. It keeps the planner from using them for
-- a query that names only their later columns, which it would do while it thinks the table empty.

CREATE TABLE secret (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    sealed bytea NOT NULL
);

CREATE TABLE apps (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text COLLATE "C" NOT NULL UNIQUE,
    pause smallint,
    discards bigint NOT NULL DEFAULT 0,
    worker_seen_at bigint
);

-- A function, so that one round trip can wait for the lock and then read with a new snapshot.
-- The table's oid keeps the locks of two schemas apart.
CREATE FUNCTION lock_app(app bigint, exclusive boolean) RETURNS SETOF apps
LANGUAGE plpgsql VOLATILE SET search_path FROM CURRENT AS $$
BEGIN
    IF exclusive THEN
        PERFORM pg_advisory_xact_lock('apps'::regclass::oid::integer, app::integer);
    ELSE
        PERFORM pg_advisory_xact_lock_shared('apps'::regclass::oid::integer, app::integer);
    END IF;
    RETURN QUERY SELECT * FROM apps WHERE key = app;
END
$$;

CREATE TABLE routes (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    app bigint NOT NULL,
    provider text COLLATE "C" NOT NULL,
    environment text COLLATE "C" NOT NULL,
    health text,
    UNIQUE (app, provider, environment)
);

CREATE TABLE recipients (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    app bigint NOT NULL,
    id text COLLATE "C" NOT NULL,
    UNIQUE (id, app)
);
CREATE INDEX recipients_by_app ON recipients (app, key) WHERE key > 0;

CREATE TABLE preferences (
    recipient bigint PRIMARY KEY,
    json text NOT NULL
);

CREATE TABLE devices (
    key bigint PRIMARY KEY,
    recipient bigint NOT NULL,
    route bigint NOT NULL,
    generation bigint NOT NULL,
    token_generation bigint NOT NULL,
    revoked_generation bigint NOT NULL,
    created_at bigint NOT NULL,
    registered_at bigint NOT NULL,
    revoked_at bigint,
    revoked_reason smallint,
    render smallint NOT NULL,
    push boolean NOT NULL,
    sandbox boolean,
    id text COLLATE "C" NOT NULL,
    provider text NOT NULL,
    token bytea,
    -- Deferrable, so that it is checked when a statement ends and tokens can change places.
    token_fingerprint bytea UNIQUE DEFERRABLE,
    envelope_key bytea,
    -- UTF-8. It is free text, and a text column refuses NUL.
    name bytea,
    locale text,
    timezone text
);
CREATE SEQUENCE device_keys OWNED BY devices.key;
CREATE INDEX devices_by_recipient ON devices (recipient);

CREATE TABLE contents (
    id uuid PRIMARY KEY,
    sealed bytea NOT NULL
);
-- Ciphertext does not compress.
ALTER TABLE contents ALTER sealed SET STORAGE EXTERNAL;

CREATE TABLE notifications (
    id uuid PRIMARY KEY,
    app bigint NOT NULL,
    recipient bigint,
    only_device bigint,
    created_at bigint NOT NULL,
    occurred_at bigint NOT NULL,
    send_at bigint,
    release_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    deduplicate_until bigint NOT NULL,
    read_at bigint,
    resolved_at bigint,
    stopped_at bigint,
    stop smallint,
    phase smallint NOT NULL,
    inbox smallint NOT NULL,
    wants_history boolean NOT NULL,
    has_content boolean NOT NULL,
    withdrawn boolean NOT NULL,
    broadcast uuid,
    category text NOT NULL,
    key bytea,
    digest bytea,
    resolution bytea,
    skipped text
);
-- The two scattered indexes that a submission writes to.
CREATE INDEX notifications_by_recipient ON notifications (recipient, inbox, release_at, id)
    WHERE recipient IS NOT NULL;
CREATE UNIQUE INDEX notifications_by_key ON notifications (key) WHERE key IS NOT NULL;
-- Only for those that have one.
CREATE INDEX notifications_by_resolution ON notifications (resolution, recipient, id)
    WHERE resolution IS NOT NULL;
CREATE INDEX notifications_by_broadcast ON notifications (broadcast)
    WHERE broadcast IS NOT NULL AND has_content;
-- What falls due next: scheduled, released, trimmed, and in history.
CREATE INDEX notifications_scheduled ON notifications (app, release_at, id) WHERE phase = 1;
CREATE INDEX notifications_released ON notifications (app, release_at, id) WHERE phase = 2;
CREATE INDEX notifications_trimmed ON notifications (app, deduplicate_until, id) WHERE phase = 3;
CREATE INDEX notifications_in_history ON notifications (app, release_at, id) WHERE inbox <> 0;

-- The queue. Every row dies at least twice, so vacuum comes early and runs unthrottled. It does not
-- truncate, which would take a lock that stops every worker.
CREATE TABLE open_deliveries (
    notification uuid NOT NULL,
    id uuid NOT NULL,
    app bigint NOT NULL,
    recipient bigint NOT NULL,
    device bigint NOT NULL,
    occurred_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    discards bigint NOT NULL,
    generation bigint NOT NULL,
    route bigint NOT NULL,
    attempts bigint NOT NULL,
    due_at bigint NOT NULL,
    received_at bigint,
    opened_at bigint,
    ticketed_at bigint,
    lane smallint NOT NULL,
    state smallint NOT NULL,
    code smallint,
    stop smallint,
    redriven boolean NOT NULL,
    broadcast uuid,
    resolution bytea,
    provider text NOT NULL,
    -- UTF-8. It comes from a provider, and a text column refuses NUL.
    ticket bytea,
    log text,
    -- A claim adds a second entry for its row. With room for that, no page splits in a drain.
    PRIMARY KEY (notification, id) WITH (fillfactor = 45)
) WITH (
    autovacuum_vacuum_scale_factor = 0.01,
    autovacuum_vacuum_threshold = 2000,
    autovacuum_vacuum_cost_delay = 0,
    vacuum_index_cleanup = on,
    vacuum_truncate = off
);
CREATE INDEX open_deliveries_due ON open_deliveries (route, lane, due_at, notification, id)
    WHERE lane IS NOT NULL;

CREATE TABLE finished_deliveries (LIKE open_deliveries, PRIMARY KEY (notification, id));
ALTER TABLE finished_deliveries DROP lane;
CREATE INDEX finished_deliveries_unaccepted ON finished_deliveries (app, state, notification, id)
    WHERE state <> 5;

CREATE TABLE resolutions (
    key bytea NOT NULL,
    -- 0 stands for the whole app.
    recipient bigint NOT NULL,
    app bigint NOT NULL,
    occurred_at bigint NOT NULL,
    withdraw_until bigint,
    keep_until bigint NOT NULL,
    swept boolean NOT NULL,
    PRIMARY KEY (key, recipient)
);
CREATE INDEX resolutions_by_recipient ON resolutions (recipient) WHERE recipient > 0;
CREATE INDEX resolutions_by_age ON resolutions (app, swept, keep_until);

CREATE TABLE collapse_marks (
    recipient bigint NOT NULL,
    app bigint NOT NULL,
    occurred_at bigint NOT NULL,
    keep_until bigint NOT NULL,
    notification uuid NOT NULL,
    key bytea NOT NULL,
    PRIMARY KEY (recipient, key)
);
CREATE INDEX collapse_marks_by_age ON collapse_marks (app, keep_until);

CREATE TABLE broadcasts (
    id uuid PRIMARY KEY,
    app bigint NOT NULL,
    topic text,
    category text NOT NULL,
    state smallint NOT NULL,
    wants_history boolean NOT NULL,
    rate bigint,
    key bytea UNIQUE,
    digest bytea,
    resolution bytea,
    created_at bigint NOT NULL,
    occurred_at bigint NOT NULL,
    send_at bigint,
    expires_at bigint NOT NULL,
    deduplicate_until bigint NOT NULL,
    due_at bigint NOT NULL,
    cursor bigint,
    recipients bigint NOT NULL
);
CREATE INDEX broadcasts_by_app ON broadcasts (app, id) WHERE app IS NOT NULL;
CREATE INDEX broadcasts_open ON broadcasts (app, due_at, id) WHERE state IN (1, 2);

CREATE TABLE subscriptions (
    app bigint NOT NULL,
    recipient bigint NOT NULL,
    topic text COLLATE "C" NOT NULL,
    PRIMARY KEY (app, topic, recipient)
);
CREATE INDEX subscriptions_by_recipient ON subscriptions (recipient, topic) WHERE recipient > 0;

CREATE TABLE webhooks (
    id uuid PRIMARY KEY,
    app bigint NOT NULL,
    recipient bigint,
    attempts bigint NOT NULL,
    created_at bigint NOT NULL,
    due_at bigint NOT NULL,
    body text NOT NULL
) WITH (
    autovacuum_vacuum_scale_factor = 0.01,
    autovacuum_vacuum_threshold = 2000,
    autovacuum_vacuum_cost_delay = 0,
    vacuum_truncate = off
);
CREATE INDEX webhooks_due ON webhooks (app, due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX webhooks_by_age ON webhooks (app, created_at) WHERE created_at IS NOT NULL;
CREATE INDEX webhooks_by_recipient ON webhooks (recipient) WHERE recipient IS NOT NULL;

-- Each server process adds to rows of its own, so that no worker waits for another's count.
-- The nil id stands for no broadcast, and 0 for no code.
CREATE TABLE tallies (
    app bigint NOT NULL,
    period bigint NOT NULL,
    count bigint NOT NULL,
    broadcast uuid NOT NULL,
    shard integer NOT NULL,
    state smallint NOT NULL,
    code smallint NOT NULL,
    provider text COLLATE "C" NOT NULL,
    PRIMARY KEY (app, period, broadcast, provider, state, code, shard)
) WITH (fillfactor = 70);
CREATE INDEX tallies_by_broadcast ON tallies (broadcast)
    WHERE broadcast <> '00000000-0000-0000-0000-000000000000';
