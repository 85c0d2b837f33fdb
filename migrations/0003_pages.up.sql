CREATE TABLE operators (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email         text        NOT NULL UNIQUE, -- in lower case
    role          text        NOT NULL,
    password_hash text        NOT NULL DEFAULT '', -- empty until the invitation is taken up
    created_at    timestamptz NOT NULL
);

-- Links work once. Their purpose says which of the two ids is set, if any.
CREATE TABLE links (
    hash        bytea PRIMARY KEY,
    purpose     text NOT NULL,
    operator_id bigint REFERENCES operators ON DELETE CASCADE,
    account_id  bigint REFERENCES accounts ON DELETE CASCADE,
    expires_at  timestamptz NOT NULL
);
CREATE INDEX ON links (account_id);

CREATE TABLE sessions (
    hash        bytea PRIMARY KEY,
    role        text NOT NULL, -- an operator's current role replaces it
    operator_id bigint REFERENCES operators ON DELETE CASCADE,
    account_id  bigint REFERENCES accounts ON DELETE CASCADE,
    key_hash    bytea, -- of the secret that a key holder pasted
    expires_at  timestamptz NOT NULL
);
CREATE INDEX ON sessions (account_id);

CREATE TABLE instances (
    id         text PRIMARY KEY,
    name       text        NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    seen_at    timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE settings (
    single       boolean PRIMARY KEY DEFAULT true CHECK (single),
    product_name text NOT NULL DEFAULT '',
    logo         bytea,
    logo_hash    text NOT NULL DEFAULT ''
);
INSERT INTO settings DEFAULT VALUES;

-- A customer asks for another plan, or for more of a quota.
CREATE TABLE requests (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id bigint      NOT NULL REFERENCES accounts ON DELETE CASCADE,
    plan       text        NOT NULL,
    rule       text        NOT NULL,
    amount     bigint      NOT NULL,
    message    text        NOT NULL,
    status     text        NOT NULL,
    created_at timestamptz NOT NULL,
    decided_at timestamptz
);
CREATE INDEX ON requests (account_id);
CREATE INDEX ON requests (id) WHERE status = 'pending';

CREATE INDEX ON billing_totals (ends_at);
