CREATE SCHEMA pushwell;
CREATE TABLE pushwell.apps (
    key bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    pause smallint,
    discards bigint DEFAULT 0 NOT NULL,
    worker_seen_at bigint
);
CREATE FUNCTION pushwell.lock_app(app bigint, exclusive boolean) RETURNS SETOF pushwell.apps
    LANGUAGE plpgsql
    SET search_path TO 'pushwell', 'pg_temp'
    AS $$
BEGIN
    IF exclusive THEN
        PERFORM pg_advisory_xact_lock('apps'::regclass::oid::integer, app::integer);
    ELSE
        PERFORM pg_advisory_xact_lock_shared('apps'::regclass::oid::integer, app::integer);
    END IF;
    RETURN QUERY SELECT * FROM apps WHERE key = app;
END
$$;
ALTER TABLE pushwell.apps ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME pushwell.apps_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE pushwell.broadcasts (
    id uuid NOT NULL,
    app bigint NOT NULL,
    topic text,
    category text NOT NULL,
    state smallint NOT NULL,
    wants_history boolean NOT NULL,
    rate bigint,
    key bytea,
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
CREATE TABLE pushwell.collapse_marks (
    recipient bigint NOT NULL,
    app bigint NOT NULL,
    occurred_at bigint NOT NULL,
    keep_until bigint NOT NULL,
    notification uuid NOT NULL,
    key bytea NOT NULL
);
CREATE TABLE pushwell.contents (
    id uuid NOT NULL,
    sealed bytea NOT NULL
);
ALTER TABLE ONLY pushwell.contents ALTER COLUMN sealed SET STORAGE EXTERNAL;
CREATE TABLE pushwell.devices (
    key bigint NOT NULL,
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
    id text NOT NULL COLLATE pg_catalog."C",
    provider text NOT NULL,
    token bytea,
    token_fingerprint bytea,
    envelope_key bytea,
    name bytea,
    locale text,
    timezone text
);
CREATE SEQUENCE pushwell.device_keys
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE pushwell.device_keys OWNED BY pushwell.devices.key;
CREATE TABLE pushwell.finished_deliveries (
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
    state smallint NOT NULL,
    code smallint,
    stop smallint,
    redriven boolean NOT NULL,
    broadcast uuid,
    resolution bytea,
    provider text NOT NULL,
    ticket bytea,
    log text
);
CREATE TABLE pushwell.migrations (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE pushwell.notifications (
    id uuid NOT NULL,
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
CREATE TABLE pushwell.open_deliveries (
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
    ticket bytea,
    log text
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE TABLE pushwell.preferences (
    recipient bigint NOT NULL,
    json text NOT NULL
);
CREATE TABLE pushwell.recipients (
    key bigint NOT NULL,
    app bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE pushwell.recipients ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME pushwell.recipients_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE pushwell.resolutions (
    key bytea NOT NULL,
    recipient bigint NOT NULL,
    app bigint NOT NULL,
    occurred_at bigint NOT NULL,
    withdraw_until bigint,
    keep_until bigint NOT NULL,
    swept boolean NOT NULL
);
CREATE TABLE pushwell.routes (
    key bigint NOT NULL,
    app bigint NOT NULL,
    provider text NOT NULL COLLATE pg_catalog."C",
    environment text NOT NULL COLLATE pg_catalog."C",
    health text
);
ALTER TABLE pushwell.routes ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME pushwell.routes_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE pushwell.secret (
    singleton boolean DEFAULT true NOT NULL,
    sealed bytea NOT NULL,
    CONSTRAINT secret_singleton_check CHECK (singleton)
);
CREATE TABLE pushwell.subscriptions (
    app bigint NOT NULL,
    recipient bigint NOT NULL,
    topic text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE pushwell.tallies (
    app bigint NOT NULL,
    period bigint NOT NULL,
    count bigint NOT NULL,
    broadcast uuid NOT NULL,
    shard integer NOT NULL,
    state smallint NOT NULL,
    code smallint NOT NULL,
    provider text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='70');
CREATE TABLE pushwell.webhooks (
    id uuid NOT NULL,
    app bigint NOT NULL,
    recipient bigint,
    attempts bigint NOT NULL,
    created_at bigint NOT NULL,
    due_at bigint NOT NULL,
    body text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0', vacuum_truncate=off);
INSERT INTO pushwell.apps OVERRIDING SYSTEM VALUE VALUES (1, 'shop', NULL, 0, 1798179986649);
INSERT INTO pushwell.broadcasts VALUES ('01a2abe1-24ac-73b1-b226-515f28c5ced8', 1, 'news', 'general', 3, false, NULL, '\xbca041d0be439339086d54059165b2d4', '\x650a74ff5b00bc0e45a5253cf11489ce', NULL, 1798179988652, 1798179988652, NULL, 1798266388652, 1800771988652, 1798179988663, 1, 1);
INSERT INTO pushwell.collapse_marks VALUES (1, 1, 1798178400000, 1800771988385, '01a2abe1-23a1-72d3-99a7-21521881d935', '\x51c57bd89b02ba551d977fc828eb0e33');
INSERT INTO pushwell.contents VALUES ('01a2abe1-2098-739a-8c9d-dfc9d50158fe', '\x01cf34c9261476f2867885a906730790c526635aa491ce0566dd309a152e9ed8809b7174637382db20f009d355bc5ef0bbb4faf20e58ce8d7989d712b6ce1eb1ca9b7f4f688ad7098570d1317a6fd3a80fc392c7');
INSERT INTO pushwell.contents VALUES ('01a2abe1-22a3-74b4-9795-a375de019a09', '\x01cf34c9261476f48d53316e3f6dce59d63fc02e083cbc33d08440cd76dca9f06da79137179071aa28624dffbf84c9fafacdfd2ab3d0fde69ca2292dd206c901da9ec1457b34f970b29231142002e64c38925879');
INSERT INTO pushwell.contents VALUES ('01a2abe1-23a1-72d3-99a7-21521881d935', '\x01cf34c9261476bcceb868a2f3ec86ee99c1bc0b0afc174f75eacaaa0e08a9138f0c25e731f434511925ea33f2c344998893123f62c57dab4003a4753dbf0a82b2d98cbccefb8073b4efab757a000f0e29efbbb1b68a0c053a20ebfa1ff1a6171cedbe4b9e5d0530f27e3885');
INSERT INTO pushwell.contents VALUES ('01a2abe1-24ac-73b1-b226-515f28c5ced8', '\x01cf34c9261476d61aa62112ef4fc54be684b22dbd0038c9e6e6f28b92260efe4a070420c36e5e602e10e09514d6a0d7be933c0a4d47a240d4c7025bbf07cd957c1cc66f296e906132595e525915f5070c4c64c6');
INSERT INTO pushwell.contents VALUES ('01a2abe1-2965-73d4-b5c9-028bdafceb73', '\x01cf34c9261476a8dc9f599028bbc706e9a3008388a13a566ec456777db29655da6d4a95d217c77f3caac91bc75cd6408f61d7547cefc5e48b8e419e661663b9339c17911b231e87ccdeb438f9b4e3d471836951217f006ca89b6b81447c3ec40540c0b4a195b437e871ab9c0d60abcae04d4af31fa0eb6cba5e68bf9576009e96758e9ab9c40874a9cfa3d5857b888f904741d551e7d7e16baa110f46f7c77dc862bc3cc59340948dc36ca6a0076acec9184c529348266a12f42f');
INSERT INTO pushwell.contents VALUES ('01a2abe1-2a63-7212-a8d4-16f651dc65e9', '\x01cf34c92614762d27df102526e3df18e9f10bc3669f2a9d4dfed5fec8377ff0e142e2fe5ff9f79e7923e01978eda92d56be38b27766ff3e7a9af6ee1fa1a53c77ad7dda21d2a89dde3f4fc1107bb7d349b2ea78f6531b1d');
INSERT INTO pushwell.contents VALUES ('01a2abe1-2b60-7363-b6fe-b7ffd92d1a0f', '\x01cf34c92614762d4ca41e61c58086ab6a6526a41518447ea7109195930bc56c8fed25c9291deeb5d8b507666f24512c850d0db5ce7c04ab8b12d74f668af99269ea0017c3ecdfc22f41e05a281db6e24cf6add644f8e449c3aa4ba7e8ec7345fcf42cfea9d44f');
INSERT INTO pushwell.devices VALUES (1, 1, 1, 1, 1, 0, 1798179987580, 1798179987580, NULL, NULL, 1, true, NULL, 'phone', 'expo', '\x01cf34c9261476738e93793114ecc64fdf20c214e45021cb764a2746253f757e11ff6257a269b147eff8e208bada687152454a0cfc248e09a5890cea7f008deeaaa7df6f5c', '\x9dbb51724b1e3aecce6b5dc582c6455d', '\x01cf34c92614761dc6a47dc052309dc9be004cfaf3220b46de39d75c1276fdc8ea2a4d111f307d8f1e0b70f4f3066b5f949277d3cb44da4a808c29d201814f5aae4554d38e4ffd8e396a358652a9b1', '\x50686f6e65', 'de', 'Europe/Berlin');
INSERT INTO pushwell.devices VALUES (2, 2, 1, 1, 1, 0, 1798179987586, 1798179987586, NULL, NULL, 1, true, NULL, 'phone', 'expo', '\x01cf34c9261476c6d252d41b4160059348e81252e538db132af24777f5aa01c1b9dd0206739f2044f35bf1be43bdadd566ed8aa4c9b3fe2a524dce691e1b9346e7ee37a1', '\xbc7cb9fb74e4d5f5e80930e6c406d70e', NULL, NULL, NULL, NULL);
INSERT INTO pushwell.devices VALUES (3, 3, 1, 1, 1, 0, 1798179987589, 1798179987589, NULL, NULL, 1, true, NULL, 'phone', 'expo', '\x01cf34c9261476251929fb0e113e789ed579c3b13adefca9b56d435ffa8fc721544f80196201f46849bcd966c0d882ebf6e2d5ad23749b3877eb3ee616ee7ebf0e3fc262', '\x1514d67dea7cb50d33c64bd900b3f14c', NULL, NULL, NULL, NULL);
INSERT INTO pushwell.devices VALUES (4, 1, 1, 1, 1, 1, 1798179987591, 1798179987591, 1798179987672, 1, 1, true, NULL, 'old', 'expo', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO pushwell.finished_deliveries VALUES ('01a2abe1-2098-739a-8c9d-dfc9d50158fe', '01a2abe1-2099-72d9-ab3c-2be7ed650e83', 1, 1, 1, 1798179987608, 1798266387608, 0, 1, 1, 1, 1798179987672, NULL, NULL, NULL, 5, NULL, NULL, false, NULL, NULL, 'expo', NULL, '[[1,1798179987617,55,1,200,null]]');
INSERT INTO pushwell.finished_deliveries VALUES ('01a2abe1-2098-739a-8c9d-dfc9d50158fe', '01a2abe1-2099-72d9-ab3f-3f5a1de0d5a9', 1, 1, 4, 1798179987608, 1798266387608, 0, 1, 1, 1, 1798179987672, NULL, NULL, NULL, 6, 20, NULL, false, NULL, NULL, 'expo', NULL, '[[1,1798179987617,55,20,200,"DeviceNotRegistered"]]');
INSERT INTO pushwell.finished_deliveries VALUES ('01a2abe1-21a1-7515-b2cf-bdb8bf34993e', '01a2abe1-21a2-7542-87cd-041e00bed3ab', 1, 1, 1, 1798179987873, 1798266387873, 0, 1, 1, 1, 1798179987878, NULL, NULL, NULL, 5, NULL, NULL, false, NULL, NULL, 'expo', NULL, '[[1,1798179987876,2,1,200,null]]');
INSERT INTO pushwell.finished_deliveries VALUES ('01a2abe1-23a1-72d3-99a7-21521881d935', '01a2abe1-23a1-72d3-99b2-76f7110211e4', 1, 1, 1, 1798178400000, 1798264800000, 0, 1, 1, 1, 1798179988393, NULL, NULL, NULL, 5, NULL, NULL, false, NULL, NULL, 'expo', NULL, '[[1,1798179988389,4,1,200,null]]');
INSERT INTO pushwell.finished_deliveries VALUES ('01a2abe1-24b7-7272-ba50-a4fa49186df7', '01a2abe1-24b7-7272-ba70-0fa280ffe685', 1, 1, 1, 1798179988652, 1798266388652, 0, 1, 1, 1, 1798179988679, NULL, NULL, NULL, 5, NULL, NULL, false, '01a2abe1-24ac-73b1-b226-515f28c5ced8', NULL, 'expo', NULL, '[[1,1798179988668,11,1,200,null]]');
INSERT INTO pushwell.migrations VALUES (1, '2026-12-25 06:26:26.590308+00');
INSERT INTO pushwell.notifications VALUES ('01a2abe1-2098-739a-8c9d-dfc9d50158fe', 1, 1, NULL, 1798179987608, 1798179987608, NULL, 1798179987608, 1798266387608, 1800771987608, 1798179987869, NULL, 1798179987869, 42, 2, 2, true, true, false, NULL, 'general', NULL, NULL, NULL, NULL);
INSERT INTO pushwell.notifications VALUES ('01a2abe1-21a1-7515-b2cf-bdb8bf34993e', 1, 1, NULL, 1798179987873, 1798179987873, NULL, 1798179987873, 1798266387873, 1800771987873, NULL, NULL, 1798179988128, 41, 2, 0, true, false, false, NULL, 'general', '\x62c74b2f950f29b3d4296403f33a400a', '\x66694bd772b60b0e11fe884cf64a3d79', NULL, NULL);
INSERT INTO pushwell.notifications VALUES ('01a2abe1-22a3-74b4-9795-a375de019a09', 1, 1, NULL, 1798179988131, 1798179988131, NULL, 1798179988131, 1798266388131, 1800771988131, NULL, NULL, NULL, NULL, 2, 1, true, true, false, NULL, 'offers', NULL, NULL, NULL, '[{"reason":"category_muted"}]');
INSERT INTO pushwell.notifications VALUES ('01a2abe1-23a1-72d3-99a7-21521881d935', 1, 1, NULL, 1798179988385, 1798178400000, NULL, 1798179988385, 1798264800000, 1800771988385, NULL, NULL, NULL, NULL, 2, 1, true, true, false, NULL, 'general', NULL, NULL, NULL, NULL);
INSERT INTO pushwell.notifications VALUES ('01a2abe1-24b7-7272-ba50-a4fa49186df7', 1, 1, NULL, 1798179988663, 1798179988652, NULL, 1798179988663, 1798266388652, 1800771988652, NULL, NULL, NULL, NULL, 2, 0, false, true, false, '01a2abe1-24ac-73b1-b226-515f28c5ced8', 'general', NULL, NULL, NULL, NULL);
INSERT INTO pushwell.notifications VALUES ('01a2abe1-2965-73d4-b5c9-028bdafceb73', 1, 1, NULL, 1798179989861, 1798200000000, 1798200000000, 1798200000000, 1798286400000, 1800792000000, NULL, NULL, NULL, NULL, 1, 0, true, true, false, NULL, 'general', NULL, NULL, NULL, NULL);
INSERT INTO pushwell.notifications VALUES ('01a2abe1-2a63-7212-a8d4-16f651dc65e9', 1, 2, NULL, 1798179990115, 1798179990115, NULL, 1798179990115, 1798266390115, 1800771990115, NULL, NULL, NULL, NULL, 2, 1, true, true, false, NULL, 'general', NULL, NULL, NULL, NULL);
INSERT INTO pushwell.notifications VALUES ('01a2abe1-2b60-7363-b6fe-b7ffd92d1a0f', 1, 3, NULL, 1798179990368, 1798179990368, NULL, 1798179990368, 1798266390368, 1800771990368, NULL, NULL, NULL, NULL, 2, 1, true, true, false, NULL, 'general', '\x39a4ce523c5891bb5cf6c2244dc6dfbe', '\x0a9ca19ef35912307390cdd373155d49', NULL, NULL);
INSERT INTO pushwell.open_deliveries VALUES ('01a2abe1-2a63-7212-a8d4-16f651dc65e9', '01a2abe1-2a64-7233-a4ab-ccab0c3bc9dc', 1, 2, 2, 1798179990115, 1798266390115, 0, 1, 1, 1, 1798180890121, NULL, NULL, 1798179990121, 3, 4, NULL, NULL, false, NULL, NULL, 'expo', '\x7469636b65742d31', '[[1,1798179990118,3,2,200,null]]');
INSERT INTO pushwell.open_deliveries VALUES ('01a2abe1-2b60-7363-b6fe-b7ffd92d1a0f', '01a2abe1-2b61-72d2-ac48-3cb28bd6183d', 1, 3, 3, 1798179990368, 1798266390368, 0, 1, 1, 1, 1798180020678, NULL, NULL, NULL, 1, 3, 11, NULL, false, NULL, NULL, 'expo', NULL, '[[1,1798179990371,6,11,503,null]]');
INSERT INTO pushwell.preferences VALUES (1, '{"history":true,"push":true,"categories":{"offers":{"push":false}},"locale":"de","timezone":null,"quiet_hours":null}');
INSERT INTO pushwell.preferences VALUES (4, '{"history":true,"push":true,"categories":{},"locale":null,"timezone":"Europe/Berlin","quiet_hours":{"start":"22:00","end":"07:00"}}');
INSERT INTO pushwell.recipients OVERRIDING SYSTEM VALUE VALUES (1, 1, 'ada');
INSERT INTO pushwell.recipients OVERRIDING SYSTEM VALUE VALUES (2, 1, 'cy');
INSERT INTO pushwell.recipients OVERRIDING SYSTEM VALUE VALUES (3, 1, 'di');
INSERT INTO pushwell.recipients OVERRIDING SYSTEM VALUE VALUES (4, 1, 'bo');
INSERT INTO pushwell.resolutions VALUES ('\xdee343274ecc7f2e445684a42ea02dc1', 1, 1, 1798178400000, NULL, 1800771988640, true);
INSERT INTO pushwell.routes OVERRIDING SYSTEM VALUE VALUES (1, 1, 'expo', 'production', '{"failures":1,"hold":null,"last_fault":{"at":"2026-12-25T06:26:30.377Z","code":"unavailable","http_status":503,"reason":null}}');
INSERT INTO pushwell.secret VALUES (true, '\x01cf34c926147628e1cbf7becb44335d901a7f7c54913675413abd9dffd35dcb6b75b84c203bc705c394affefcb9b1ca01fb3b8903b41e0ada07eb69b569cc3bf6c5a87bfb33f668f0da55adbb3969');
INSERT INTO pushwell.subscriptions VALUES (1, 1, 'news');
INSERT INTO pushwell.tallies VALUES (1, 1798179900000, 1, '00000000-0000-0000-0000-000000000000', 7405, 6, 20, 'expo');
INSERT INTO pushwell.tallies VALUES (1, 1798179900000, 3, '00000000-0000-0000-0000-000000000000', 7405, 5, 0, 'expo');
INSERT INTO pushwell.tallies VALUES (1, 1798179900000, 1, '01a2abe1-24ac-73b1-b226-515f28c5ced8', 7402, 5, 0, 'expo');
INSERT INTO pushwell.webhooks VALUES ('01a2abe1-20d8-7439-9b58-6e966cc9ac13', 1, 1, 1, 1798179987672, 1798180022093, '{"data":{"active":false,"created_at":"2026-12-25T06:26:27.591Z","has_envelope_key":false,"id":"old","locale":null,"name":null,"provider":"expo","push":true,"recipient":"ada","registered_at":"2026-12-25T06:26:27.591Z","render":"system","revoked_at":"2026-12-25T06:26:27.672Z","revoked_reason":"unregistered","sandbox":null,"timezone":null},"timestamp":"2026-12-25T06:26:27.672Z","type":"device.revoked"}');
SELECT pg_catalog.setval('pushwell.apps_key_seq', 1, true);
SELECT pg_catalog.setval('pushwell.device_keys', 4, true);
SELECT pg_catalog.setval('pushwell.recipients_key_seq', 4, true);
SELECT pg_catalog.setval('pushwell.routes_key_seq', 1, true);
ALTER TABLE ONLY pushwell.apps
    ADD CONSTRAINT apps_name_key UNIQUE (name);
ALTER TABLE ONLY pushwell.apps
    ADD CONSTRAINT apps_pkey PRIMARY KEY (key);
ALTER TABLE ONLY pushwell.broadcasts
    ADD CONSTRAINT broadcasts_key_key UNIQUE (key);
ALTER TABLE ONLY pushwell.broadcasts
    ADD CONSTRAINT broadcasts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY pushwell.collapse_marks
    ADD CONSTRAINT collapse_marks_pkey PRIMARY KEY (recipient, key);
ALTER TABLE ONLY pushwell.contents
    ADD CONSTRAINT contents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY pushwell.devices
    ADD CONSTRAINT devices_pkey PRIMARY KEY (key);
ALTER TABLE ONLY pushwell.devices
    ADD CONSTRAINT devices_token_fingerprint_key UNIQUE (token_fingerprint) DEFERRABLE;
ALTER TABLE ONLY pushwell.finished_deliveries
    ADD CONSTRAINT finished_deliveries_pkey PRIMARY KEY (notification, id);
ALTER TABLE ONLY pushwell.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY pushwell.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (id);
ALTER TABLE ONLY pushwell.open_deliveries
    ADD CONSTRAINT open_deliveries_pkey PRIMARY KEY (notification, id) WITH (fillfactor='45');
ALTER TABLE ONLY pushwell.preferences
    ADD CONSTRAINT preferences_pkey PRIMARY KEY (recipient);
ALTER TABLE ONLY pushwell.recipients
    ADD CONSTRAINT recipients_id_app_key UNIQUE (id, app);
ALTER TABLE ONLY pushwell.recipients
    ADD CONSTRAINT recipients_pkey PRIMARY KEY (key);
ALTER TABLE ONLY pushwell.resolutions
    ADD CONSTRAINT resolutions_pkey PRIMARY KEY (key, recipient);
ALTER TABLE ONLY pushwell.routes
    ADD CONSTRAINT routes_app_provider_environment_key UNIQUE (app, provider, environment);
ALTER TABLE ONLY pushwell.routes
    ADD CONSTRAINT routes_pkey PRIMARY KEY (key);
ALTER TABLE ONLY pushwell.secret
    ADD CONSTRAINT secret_pkey PRIMARY KEY (singleton);
ALTER TABLE ONLY pushwell.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (app, topic, recipient);
ALTER TABLE ONLY pushwell.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (app, period, broadcast, provider, state, code, shard);
ALTER TABLE ONLY pushwell.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
CREATE INDEX broadcasts_by_app ON pushwell.broadcasts USING btree (app, id) WHERE (app IS NOT NULL);
CREATE INDEX broadcasts_open ON pushwell.broadcasts USING btree (app, due_at, id) WHERE (state = ANY (ARRAY[1, 2]));
CREATE INDEX collapse_marks_by_age ON pushwell.collapse_marks USING btree (app, keep_until);
CREATE INDEX devices_by_recipient ON pushwell.devices USING btree (recipient);
CREATE INDEX finished_deliveries_unaccepted ON pushwell.finished_deliveries USING btree (app, state, notification, id) WHERE (state <> 5);
CREATE INDEX notifications_by_broadcast ON pushwell.notifications USING btree (broadcast) WHERE ((broadcast IS NOT NULL) AND has_content);
CREATE UNIQUE INDEX notifications_by_key ON pushwell.notifications USING btree (key) WHERE (key IS NOT NULL);
CREATE INDEX notifications_by_recipient ON pushwell.notifications USING btree (recipient, inbox, release_at, id) WHERE (recipient IS NOT NULL);
CREATE INDEX notifications_by_resolution ON pushwell.notifications USING btree (resolution, recipient, id) WHERE (resolution IS NOT NULL);
CREATE INDEX notifications_in_history ON pushwell.notifications USING btree (app, release_at, id) WHERE (inbox <> 0);
CREATE INDEX notifications_released ON pushwell.notifications USING btree (app, release_at, id) WHERE (phase = 2);
CREATE INDEX notifications_scheduled ON pushwell.notifications USING btree (app, release_at, id) WHERE (phase = 1);
CREATE INDEX notifications_trimmed ON pushwell.notifications USING btree (app, deduplicate_until, id) WHERE (phase = 3);
CREATE INDEX open_deliveries_due ON pushwell.open_deliveries USING btree (route, lane, due_at, notification, id) WHERE (lane IS NOT NULL);
CREATE INDEX recipients_by_app ON pushwell.recipients USING btree (app, key) WHERE (key > 0);
CREATE INDEX resolutions_by_age ON pushwell.resolutions USING btree (app, swept, keep_until);
CREATE INDEX resolutions_by_recipient ON pushwell.resolutions USING btree (recipient) WHERE (recipient > 0);
CREATE INDEX subscriptions_by_recipient ON pushwell.subscriptions USING btree (recipient, topic) WHERE (recipient > 0);
CREATE INDEX tallies_by_broadcast ON pushwell.tallies USING btree (broadcast) WHERE (broadcast <> '00000000-0000-0000-0000-000000000000'::uuid);
CREATE INDEX webhooks_by_age ON pushwell.webhooks USING btree (app, created_at) WHERE (created_at IS NOT NULL);
CREATE INDEX webhooks_by_recipient ON pushwell.webhooks USING btree (recipient) WHERE (recipient IS NOT NULL);
CREATE INDEX webhooks_due ON pushwell.webhooks USING btree (app, due_at, id) WHERE (due_at IS NOT NULL);
