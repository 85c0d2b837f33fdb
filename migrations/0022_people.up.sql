-- The first release ignores all of this. Features keep it from running beside what it would misread.

ALTER TABLE tokens ADD expires_at timestamptz;

ALTER TABLE operators
    -- The identity at the provider of single sign-on. Both are set, or neither.
    ADD sso_issuer      text,
    ADD sso_subject     text,
    ADD role_from_group boolean NOT NULL DEFAULT false,
    ADD UNIQUE (sso_issuer, sso_subject);

ALTER TABLE settings
    ADD terms_url text NOT NULL DEFAULT '',
    ADD api_url   text NOT NULL DEFAULT '';

ALTER TABLE instances ADD sends_mail boolean NOT NULL DEFAULT false;

UPDATE accounts SET emails = NULL WHERE emails = 'null';
CREATE INDEX ON accounts USING gin (emails) WHERE emails IS NOT NULL;
CREATE INDEX ON keys (expires_at) WHERE expires_at IS NOT NULL;

ALTER TABLE sessions
    ADD email  text, -- of a customer who signed in by a mailed link
    ADD by_sso boolean NOT NULL DEFAULT false;

ALTER TABLE links
    ADD email      text, -- the address that the link is for
    ADD invited_by text; -- the address of the colleague who issued it

-- The queue holds no secret, so each attempt to mail a link gives that link one more.
CREATE TABLE link_secrets (
    hash      bytea PRIMARY KEY,
    link_hash bytea NOT NULL REFERENCES links ON DELETE CASCADE
);
CREATE INDEX ON link_secrets (link_hash);

-- An address signs up once, even if it later leaves its account.
CREATE TABLE signups (
    email      text PRIMARY KEY,
    account_id bigint NOT NULL UNIQUE REFERENCES accounts ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED
);

CREATE TABLE unsubscriptions (
    account_id bigint NOT NULL REFERENCES accounts ON DELETE CASCADE,
    email      text   NOT NULL,
    PRIMARY KEY (account_id, email)
);

-- The deliveries by mail. They have a table of their own, because a row of deliveries needs a webhook.
CREATE TABLE mail (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_id    text        NOT NULL DEFAULT 'msg_' || replace(gen_random_uuid()::text, '-', ''),
    recipient    text        NOT NULL,
    kind         text        NOT NULL,
    account_id   bigint REFERENCES accounts ON DELETE CASCADE,
    event_id     bigint REFERENCES events ON DELETE CASCADE,
    link_hash    bytea REFERENCES links ON DELETE SET NULL,
    created_at   timestamptz NOT NULL,
    status       text        NOT NULL DEFAULT 'pending',
    skip_reason  text        NOT NULL DEFAULT '',
    attempts     jsonb       NOT NULL DEFAULT '[]',
    attempted_at timestamptz, -- the latest attempt, unless it failed only because of its recipient
    due_at       timestamptz  -- while it is pending
);
CREATE INDEX ON mail ((kind = 'event'), due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX ON mail (recipient, attempted_at);
CREATE INDEX ON mail (attempted_at, id) WHERE attempted_at IS NOT NULL;
CREATE INDEX ON mail (account_id);
CREATE INDEX ON mail (event_id);
CREATE INDEX ON mail (link_hash);
