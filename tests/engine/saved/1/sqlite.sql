PRAGMA application_id=1350002028;
PRAGMA user_version=1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE store (
    -- The sealed key that fingerprints are made with.
    secret          BLOB,
    -- A token is sealed to its device's key, so keys are handed out before their rows exist.
    last_device_key INTEGER NOT NULL
) STRICT;
INSERT INTO store VALUES(X'01cf34c92614768cb4b092dd65908f6fa7dc85e8ab9e694e34745c1e2fc503bfb2ab913fe80b2455c5ccd6b60870ca6024dd552adcb4455511a7913e88bb754ac4911c26f0b6929bac9d9279dddd15',4);
CREATE TABLE apps (
    key            INTEGER PRIMARY KEY AUTOINCREMENT,
    name           TEXT NOT NULL UNIQUE,
    pause          INTEGER CHECK (pause BETWEEN 1 AND 2),
    discards       INTEGER NOT NULL DEFAULT 0,
    worker_seen_at INTEGER
) STRICT;
INSERT INTO apps VALUES(1,'shop',NULL,0,1798179980544);
CREATE TABLE routes (
    key         INTEGER PRIMARY KEY AUTOINCREMENT,
    app         INTEGER NOT NULL,
    provider    TEXT NOT NULL,
    environment TEXT NOT NULL,
    health      TEXT,
    UNIQUE (app, provider, environment)
) STRICT;
INSERT INTO routes VALUES(1,1,'expo','production','{"failures":1,"hold":null,"last_fault":{"at":"2026-12-25T06:26:24.295Z","code":"unavailable","http_status":503,"reason":null}}');
CREATE TABLE recipients (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    app INTEGER NOT NULL,
    id  TEXT NOT NULL
) STRICT;
INSERT INTO recipients VALUES(1,1,'ada');
INSERT INTO recipients VALUES(2,1,'cy');
INSERT INTO recipients VALUES(3,1,'di');
INSERT INTO recipients VALUES(4,1,'bo');
CREATE TABLE preferences (
    recipient INTEGER PRIMARY KEY,
    json      TEXT NOT NULL
) STRICT;
INSERT INTO preferences VALUES(1,'{"history":true,"push":true,"categories":{"offers":{"push":false}},"locale":"de","timezone":null,"quiet_hours":null}');
INSERT INTO preferences VALUES(4,'{"history":true,"push":true,"categories":{},"locale":null,"timezone":"Europe/Berlin","quiet_hours":{"start":"22:00","end":"07:00"}}');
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
INSERT INTO devices VALUES(1,1,'phone','expo',1,NULL,X'01cf34c9261476729f52706311be8048365295ad4773a29ffe3f87f9fc5b89f5eed9b01830b040aa62a22839056d907345b1fb98c395e6189dd7b5c30713e5365170daca48',X'abf9836d747bee3bd7bb70205d5012a3',X'01cf34c926147664d2fce29357ea497a1bdc514ac64aaecbeb32d9e7fc704f071886a7e958d738a7ec1673479acd71c18560dd5e2a0e6a9323228d6022dd97449ea1abb22ff62b64ade9193cf8586a','Phone','de','Europe/Berlin',1,1,1,1,0,1798179981528,1798179981528,NULL,NULL);
INSERT INTO devices VALUES(2,2,'phone','expo',1,NULL,X'01cf34c9261476aa95ebf1019d0a2c91c0c1949b371abe08867b087ef9e538b3a07ec92ff8161bf4be913799c518ebfed431e7ace4d38c3c56d8ad39243e84168c28e881',X'bcc4429c12a347639ea6d0d92d1ba4ba',NULL,NULL,NULL,NULL,1,1,1,1,0,1798179981530,1798179981530,NULL,NULL);
INSERT INTO devices VALUES(3,3,'phone','expo',1,NULL,X'01cf34c926147656a6da0c1d79d32eb52e35eed1c82f2f1ed9ab3e581e10294bdbf203257eef3c721050024f2e5c514efbfb07a46046cfb8a394456f235564cbb2131a7b',X'8646c2439df7426740cbd625927ce404',NULL,NULL,NULL,NULL,1,1,1,1,0,1798179981535,1798179981535,NULL,NULL);
INSERT INTO devices VALUES(4,1,'old','expo',1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,1,1,1,1,1798179981540,1798179981540,1,1798179981600);
CREATE TABLE contents (
    id     BLOB NOT NULL UNIQUE,
    sealed BLOB NOT NULL
) STRICT;
INSERT INTO contents VALUES(X'01a2abe108ef7517b5e8eec1d7fa834c',X'01cf34c926147623825b956939fed734dabcbd836df45ffdcd866a3402594ff6e32908fcf50668f970e28534ab8fa7e9f83ade3be021c835cef117aa791fe8ffce0ae86f400b2773ec585ebc14e775723c9f2ee6');
INSERT INTO contents VALUES(X'01a2abe10af5707586ef74570afc5b8f',X'01cf34c9261476beb168322861c76a51ad8aeac905a0688dbdc04a0ca29d2559c13470a839f30418a0cf53e6c9a102536517d4b1dfec3966b2a9fc9ed8db1a357899f5eeffc47d622a410fc0e3e6688aecd37da0');
INSERT INTO contents VALUES(X'01a2abe10bf174a99bfc66a4d94e210c',X'01cf34c9261476caf35e6d54c8bc1d512ab418e8a688b0cfa35a04b7d02fd42cfc347b508e1d9b9b1b117ba1068e05fb9b9c2c7ac27fa35cbdeab976b5cd120d227efea2833edaa66642353c5d755c45de7972400f6fee886edd488e2dc8b418c3cb37cfd0925830e7899bb4');
INSERT INTO contents VALUES(X'01a2abe10cf07498817f6309443b0494',X'01cf34c9261476167498ec6bba95539dde1d83f296db4cd5e88a2b8bfcf19cbe2aaff5f84c42a76f0f32a7bac706da002664ce8cd7826c1b11c67a8228795fce21a05f4658e52b1096d5b95087a3a4da5523cf2f');
INSERT INTO contents VALUES(X'01a2abe111a27088818f507580825583',X'01cf34c9261476fc011d28405b292f8e36957b0ea1184c38f532f7145facdcf4e5dc39799a78ccaec899eb36f03e1b0b36613293e46d39e6c2140b34101c40dc7a097e58001bc108321a487e65b92c545c16d1150b4baa3234d0fe23e1863071d6288fb9e568ab15ee6c3979de0422472792859274e86d0ac37ecf0c1285ae7841af094652ae3d00d3f041d3e24eab900a7d5393471516dd2bd8c1c3e08a0a9ec04d9f18165f6fe33519f166afc0dd83cfa3fdcdf8e3aef1550a5c');
INSERT INTO contents VALUES(X'01a2abe1129f72c38762d6f787fae050',X'01cf34c92614761336d0f3abfa918da59526613056c7a200da3ea4560c8e8ea759ee50ea7de411d3671cc5b38a2b11095941a61bc1dff383792cc94c04e00279bc71ba3daccd00320ce2509ceee71f5bb61ad71770b4a3e8');
INSERT INTO contents VALUES(X'01a2abe1139b76718bc03298569e8b44',X'01cf34c9261476679e9be0bf66d5b855eb400d78b17b89828c92139749e557f716cc7cd6773d58d8fbf1196384eebc4c4b09bb9d28ed4bab312268eb13eb53d5fcd03fcf3d4a3d6593ac84754a997f13a8a31bd2151df6c56712f28bb390b0e6f3e58294349446');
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
INSERT INTO notifications VALUES(X'01a2abe108ef7517b5e8eec1d7fa834c',1,1,NULL,NULL,'general',2,2,1,1,NULL,NULL,NULL,1798179981551,1798179981551,NULL,1798179981551,1798266381551,1800771981551,1798179981803,NULL,42,1798179981803,0,NULL);
INSERT INTO notifications VALUES(X'01a2abe109ed76d694d7d71d5958f79b',1,1,NULL,NULL,'general',2,0,1,0,X'e1f0e885c1e7a8e6c26b665d11ae5ccd',X'7c73159be112bde3603e3425ef52e3c3',NULL,1798179981805,1798179981805,NULL,1798179981805,1798266381805,1800771981805,NULL,NULL,41,1798179982057,0,NULL);
INSERT INTO notifications VALUES(X'01a2abe10af5707586ef74570afc5b8f',1,1,NULL,NULL,'offers',2,1,1,1,NULL,NULL,NULL,1798179982069,1798179982069,NULL,1798179982069,1798266382069,1800771982069,NULL,NULL,NULL,NULL,0,'[{"reason":"category_muted"}]');
INSERT INTO notifications VALUES(X'01a2abe10bf174a99bfc66a4d94e210c',1,1,NULL,NULL,'general',2,1,1,1,NULL,NULL,NULL,1798179982321,1798178400000,NULL,1798179982321,1798264800000,1800771982321,NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO notifications VALUES(X'01a2abe10cf277daa102f71280e0bc37',1,1,X'01a2abe10cf07498817f6309443b0494',NULL,'general',2,0,0,1,NULL,NULL,NULL,1798179982578,1798179982576,NULL,1798179982578,1798266382576,1800771982576,NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO notifications VALUES(X'01a2abe111a27088818f507580825583',1,1,NULL,NULL,'general',1,0,1,1,NULL,NULL,NULL,1798179983778,1798200000000,1798200000000,1798200000000,1798286400000,1800792000000,NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO notifications VALUES(X'01a2abe1129f72c38762d6f787fae050',1,2,NULL,NULL,'general',2,1,1,1,NULL,NULL,NULL,1798179984031,1798179984031,NULL,1798179984031,1798266384031,1800771984031,NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO notifications VALUES(X'01a2abe1139b76718bc03298569e8b44',1,3,NULL,NULL,'general',2,1,1,1,X'086516d48a60bd7192c81a2660bfce0f',X'e407d1567f424bf2f3dc83c44322decf',NULL,1798179984283,1798179984283,NULL,1798179984283,1798266384283,1800771984283,NULL,NULL,NULL,NULL,0,NULL);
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
INSERT INTO open_deliveries VALUES(X'01a2abe1129f72c38762d6f787fae050',X'01a2abe1129f72c38762f7eb587bd084',1,2,NULL,NULL,1798179984031,2,0,1798266384031,0,1,1,'expo',NULL,NULL,4,NULL,1,1798180884033,NULL,'ticket-1',1798179984033,'[[1,1798179984032,1,2,200,null]]',3);
INSERT INTO open_deliveries VALUES(X'01a2abe1139b76718bc03298569e8b44',X'01a2abe1139b76718bd4e0a713d7f08c',1,3,NULL,NULL,1798179984283,3,0,1798266384283,0,1,1,'expo',NULL,NULL,3,11,1,1798180019548,NULL,NULL,NULL,'[[1,1798179984293,2,11,503,null]]',1);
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
INSERT INTO finished_deliveries VALUES(X'01a2abe108ef7517b5e8eec1d7fa834c',X'01a2abe108ef7517b600ce44b342e1ba',1,1,NULL,NULL,1798179981551,1,0,1798266381551,0,1,1,'expo',NULL,NULL,5,NULL,1,1798179981600,NULL,NULL,NULL,'[[1,1798179981552,48,1,200,null]]');
INSERT INTO finished_deliveries VALUES(X'01a2abe108ef7517b5e8eec1d7fa834c',X'01a2abe108ef7517b605877cb935c80d',1,1,NULL,NULL,1798179981551,4,0,1798266381551,0,1,1,'expo',NULL,NULL,6,20,1,1798179981600,NULL,NULL,NULL,'[[1,1798179981552,48,20,200,"DeviceNotRegistered"]]');
INSERT INTO finished_deliveries VALUES(X'01a2abe109ed76d694d7d71d5958f79b',X'01a2abe109ed76d694f2f36468e5c151',1,1,NULL,NULL,1798179981805,1,0,1798266381805,0,1,1,'expo',NULL,NULL,5,NULL,1,1798179981807,NULL,NULL,NULL,'[[1,1798179981806,1,1,200,null]]');
INSERT INTO finished_deliveries VALUES(X'01a2abe10bf174a99bfc66a4d94e210c',X'01a2abe10bf174a99c1515c2fd83b086',1,1,NULL,NULL,1798178400000,1,0,1798264800000,0,1,1,'expo',NULL,NULL,5,NULL,1,1798179982323,NULL,NULL,NULL,'[[1,1798179982322,1,1,200,null]]');
INSERT INTO finished_deliveries VALUES(X'01a2abe10cf277daa102f71280e0bc37',X'01a2abe10cf277daa1184b22e1f6986c',1,1,X'01a2abe10cf07498817f6309443b0494',NULL,1798179982576,1,0,1798266382576,0,1,1,'expo',NULL,NULL,5,NULL,1,1798179982579,NULL,NULL,NULL,'[[1,1798179982578,1,1,200,null]]');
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
INSERT INTO resolutions VALUES(1,X'bc587404a09168915c6f2954804dc137',1,1798178400000,NULL,1800771982574,1);
CREATE TABLE collapse_marks (
    recipient    INTEGER NOT NULL,
    key          BLOB NOT NULL,
    app          INTEGER NOT NULL,
    occurred_at  INTEGER NOT NULL,
    notification BLOB NOT NULL,
    keep_until   INTEGER NOT NULL,
    PRIMARY KEY (recipient, key)
) STRICT, WITHOUT ROWID;
INSERT INTO collapse_marks VALUES(1,X'09ce84a6e53d8b470ea0fbc906e26a5a',1,1798178400000,X'01a2abe10bf174a99bfc66a4d94e210c',1800771982321);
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
INSERT INTO broadcasts VALUES(X'01a2abe10cf07498817f6309443b0494',1,'news','general',3,0,NULL,X'9c4f74736944dd546f699d6531afc352',X'b0857a6de5fe359e1898d1cf2ac8ba02',NULL,1798179982576,1798179982576,NULL,1798266382576,1800771982576,1798179982578,1,1);
CREATE TABLE subscriptions (
    app       INTEGER NOT NULL,
    topic     TEXT NOT NULL,
    recipient INTEGER NOT NULL,
    PRIMARY KEY (app, topic, recipient)
) STRICT, WITHOUT ROWID;
INSERT INTO subscriptions VALUES(1,'news',1);
CREATE TABLE webhooks (
    id         BLOB NOT NULL UNIQUE CHECK (length(id) = 16),
    app        INTEGER NOT NULL,
    recipient  INTEGER,
    body       TEXT NOT NULL,
    attempts   INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    due_at     INTEGER NOT NULL
) STRICT;
INSERT INTO webhooks VALUES(X'01a2abe10920743fa3936a2a4f5c704c',1,1,'{"data":{"active":false,"created_at":"2026-12-25T06:26:21.540Z","has_envelope_key":false,"id":"old","locale":null,"name":null,"provider":"expo","push":true,"recipient":"ada","registered_at":"2026-12-25T06:26:21.540Z","render":"system","revoked_at":"2026-12-25T06:26:21.600Z","revoked_reason":"unregistered","sandbox":null,"timezone":null},"timestamp":"2026-12-25T06:26:21.600Z","type":"device.revoked"}',1,1798179981600,1798180012083);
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
INSERT INTO tallies VALUES(1,1798179900000,X'','expo',5,0,3);
INSERT INTO tallies VALUES(1,1798179900000,X'','expo',6,20,1);
INSERT INTO tallies VALUES(1,1798179900000,X'01a2abe10cf07498817f6309443b0494','expo',5,0,1);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('apps',1);
INSERT INTO sqlite_sequence VALUES('recipients',4);
INSERT INTO sqlite_sequence VALUES('routes',1);
CREATE UNIQUE INDEX recipients_by_id ON recipients (app, id);
CREATE INDEX recipients_by_app ON recipients (app);
CREATE INDEX devices_by_recipient ON devices (recipient);
CREATE UNIQUE INDEX devices_by_token ON devices (token_fingerprint)
    WHERE token_fingerprint IS NOT NULL;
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
CREATE INDEX open_deliveries_due ON open_deliveries (route, lane, due_at, notification, id);
CREATE INDEX finished_deliveries_unaccepted ON finished_deliveries (app, state, notification, id)
    WHERE state <> 5;
CREATE INDEX resolutions_by_app ON resolutions (app, swept, keep_until);
CREATE INDEX collapse_marks_by_app ON collapse_marks (app, keep_until);
CREATE INDEX broadcasts_by_app ON broadcasts (app, id);
CREATE UNIQUE INDEX broadcasts_by_key ON broadcasts (key) WHERE key IS NOT NULL;
CREATE INDEX broadcasts_open ON broadcasts (app, due_at, id) WHERE state <= 2;
CREATE INDEX subscriptions_by_recipient ON subscriptions (recipient, topic);
CREATE INDEX webhooks_due ON webhooks (app, due_at, id);
CREATE INDEX webhooks_by_age ON webhooks (app, created_at);
CREATE INDEX webhooks_by_recipient ON webhooks (recipient) WHERE recipient IS NOT NULL;
CREATE INDEX tallies_by_broadcast ON tallies (broadcast) WHERE broadcast <> x'';
COMMIT;
