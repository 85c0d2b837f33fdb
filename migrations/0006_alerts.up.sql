ALTER TABLE settings
    ADD quota_thresholds bigint[] NOT NULL DEFAULT '{80, 100}',
    ADD refusal_percent  bigint   NOT NULL DEFAULT 50,
    ADD refusal_minutes  bigint   NOT NULL DEFAULT 5;

-- Whoever locks this row looks for events, so the instances take turns.
CREATE TABLE event_scans (
    single     boolean PRIMARY KEY DEFAULT true CHECK (single),
    scanned_at timestamptz NOT NULL DEFAULT 'epoch',
    due_at     timestamptz NOT NULL DEFAULT now() -- by Postgres's clock
);
INSERT INTO event_scans DEFAULT VALUES;

CREATE TABLE events (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- Receivers drop repeats by it, so it must not recur in another database.
    public_id   text NOT NULL DEFAULT 'evt_' || replace(gen_random_uuid()::text, '-', ''),
    account_id  bigint REFERENCES accounts ON DELETE CASCADE, -- none for a webhook's test
    type        text        NOT NULL,
    at          timestamptz NOT NULL,
    data        jsonb       NOT NULL,
    -- These tell a new occurrence from one that goes on.
    topic       text COLLATE "C" NOT NULL DEFAULT '',
    level       bigint      NOT NULL DEFAULT 0,
    lasts_until timestamptz NOT NULL
);
CREATE INDEX ON events (account_id, id);
CREATE INDEX ON events (account_id, topic, lasts_until);
CREATE INDEX ON events (lasts_until);

CREATE TABLE webhooks (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text COLLATE "C" NOT NULL,
    url        text        NOT NULL,
    secret     text        NOT NULL, -- it signs, so a hash would not serve
    created_at timestamptz NOT NULL
);
CREATE UNIQUE INDEX ON webhooks (lower(name));

-- The queue and its log in one.
CREATE TABLE deliveries (
    webhook_id bigint NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    event_id   bigint NOT NULL REFERENCES events ON DELETE CASCADE,
    status     text   NOT NULL DEFAULT 'pending',
    attempts   jsonb  NOT NULL DEFAULT '[]',
    due_at     timestamptz, -- while it is pending
    PRIMARY KEY (webhook_id, event_id)
);
CREATE INDEX ON deliveries (event_id);
CREATE INDEX ON deliveries (webhook_id, due_at, event_id) WHERE due_at IS NOT NULL;

-- The zone that a period began in, set once its account has left that zone.
ALTER TABLE billing_totals ADD time_zone text;
