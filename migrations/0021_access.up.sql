-- The first release ignores all of this. A feature keeps it from running once any of it is in use.

-- The addresses that are blocked, or exempt from the rules per address.
CREATE TABLE networks (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    cidr       cidr        NOT NULL UNIQUE,
    action     text        NOT NULL,
    expires_at timestamptz,
    note       text        NOT NULL,
    created_at timestamptz NOT NULL,
    revision   bigint      NOT NULL
);
CREATE INDEX ON networks (revision);
CREATE INDEX ON networks (expires_at) WHERE expires_at IS NOT NULL;
ALTER TABLE deletions ADD network cidr;

ALTER TABLE keys
    ADD paused   boolean NOT NULL DEFAULT false,
    ADD routes   jsonb,
    ADD networks jsonb,
    ADD origins  jsonb;

ALTER TABLE accounts ADD created_by text;

ALTER TABLE settings
    ADD key_sources  text[],
    ADD cors_origins text[];

-- The latest 403 of each cause, for each key. With key_id 0, that of the account's checks without a key.
CREATE TABLE denials (
    account_id bigint      NOT NULL,
    key_id     bigint      NOT NULL,
    cause      text        NOT NULL,
    reason     text        NOT NULL,
    value      text        NOT NULL,
    at         timestamptz NOT NULL,
    PRIMARY KEY (account_id, key_id, cause)
);
