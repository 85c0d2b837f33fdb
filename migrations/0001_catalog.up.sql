-- Every write locks this one row, so revisions commit in order and an instance
-- that has seen revision N has seen all before it.
CREATE TABLE installation (
    single       boolean PRIMARY KEY DEFAULT true CHECK (single),
    -- Keeps a new database from inheriting another's counters in the same Redis.
    redis_prefix text    NOT NULL DEFAULT 'ql:' || left(gen_random_uuid()::text, 6) || ':',
    -- New after a restore, whose quotas that Redis has yet to hear of.
    incarnation  text    NOT NULL DEFAULT gen_random_uuid(),
    revision     bigint  NOT NULL DEFAULT 0,
    last_id      bigint  NOT NULL DEFAULT 0,
    demo         boolean NOT NULL DEFAULT false,
    config_hash  text    NOT NULL DEFAULT '' -- of the file last applied at start
);
INSERT INTO installation DEFAULT VALUES;

CREATE TABLE plans (
    id       text COLLATE "C" PRIMARY KEY CHECK (id = lower(name)),
    name     text COLLATE "C" NOT NULL,
    version  bigint NOT NULL,
    revision bigint NOT NULL
);

CREATE TABLE plan_versions (
    plan_id  text COLLATE "C" NOT NULL REFERENCES plans ON DELETE CASCADE,
    version  bigint      NOT NULL,
    plan     jsonb       NOT NULL, -- rules, costs and the rest, as in a config file
    saved_at timestamptz NOT NULL,
    saved_by text        NOT NULL,
    PRIMARY KEY (plan_id, version)
);

CREATE TABLE accounts (
    id             bigint PRIMARY KEY,
    name           text COLLATE "C" NOT NULL,
    display_name   text        NOT NULL,
    plan_id        text COLLATE "C" NOT NULL REFERENCES plans,
    time_zone      text        NOT NULL,
    billing_anchor text        NOT NULL, -- empty, a date or an RFC 3339 time
    suspended      boolean     NOT NULL,
    overrides      jsonb,
    created_at     timestamptz NOT NULL,
    revision       bigint      NOT NULL
);
CREATE UNIQUE INDEX ON accounts (lower(name));
CREATE INDEX ON accounts (plan_id);
CREATE INDEX ON accounts (revision);

CREATE TABLE keys (
    id              bigint PRIMARY KEY,
    account_id      bigint      NOT NULL REFERENCES accounts ON DELETE CASCADE,
    name            text COLLATE "C" NOT NULL,
    hash            bytea       NOT NULL UNIQUE,
    hint            text        NOT NULL,
    budget          bigint,
    expires_at      timestamptz,
    created_at      timestamptz NOT NULL,
    revoked_at      timestamptz,
    former_hash     bytea UNIQUE,
    overlap_ends_at timestamptz,
    revision        bigint      NOT NULL,
    -- account/key in lower case, so that one index sorts and searches all keys
    path            text COLLATE "C" NOT NULL
);
CREATE UNIQUE INDEX ON keys (account_id, lower(name));
CREATE INDEX ON keys (revision);
CREATE INDEX ON keys (path) INCLUDE (id, hint);

-- What keys had before their rotations, so that no file can bring it back.
CREATE TABLE retired_secrets (
    hash   bytea PRIMARY KEY,
    key_id bigint NOT NULL REFERENCES keys ON DELETE CASCADE
);
CREATE INDEX ON retired_secrets (key_id);

CREATE TABLE tokens (
    hash       bytea PRIMARY KEY,
    name       text COLLATE "C" NOT NULL,
    role       text        NOT NULL,
    hint       text        NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE UNIQUE INDEX ON tokens (lower(name));

-- Tells the instances what to forget. One of the three columns is set.
CREATE TABLE deletions (
    revision   bigint NOT NULL,
    plan_id    text   NOT NULL DEFAULT '',
    account_id bigint NOT NULL DEFAULT 0,
    key_id     bigint NOT NULL DEFAULT 0
);
CREATE INDEX ON deletions (revision);

-- When to look again for what a deleted account has left, here and in Redis.
CREATE TABLE sweeps (
    account_id bigint      NOT NULL,
    due_at     timestamptz NOT NULL,
    PRIMARY KEY (due_at, account_id)
);

CREATE TABLE audit (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at          timestamptz NOT NULL,
    actor       text        NOT NULL,
    action      text        NOT NULL,
    kind        text        NOT NULL,
    name        text        NOT NULL,
    fields      jsonb,
    -- These say what to erase when an account is deleted.
    account_id  bigint      NOT NULL DEFAULT 0,
    by_customer boolean     NOT NULL DEFAULT false
);
CREATE INDEX ON audit (account_id);
