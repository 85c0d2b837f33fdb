-- The first release ignores all of this, and cannot be serving once any of it is in use: see model.Feature.
ALTER TABLE settings ADD currency text NOT NULL DEFAULT 'USD';

ALTER TABLE keys
    ADD spend_budget bigint,
    ADD labels       jsonb;

ALTER TABLE accounts ADD low_balance bigint;

-- Rows are only ever added, so that an id is credited once for as long as its account exists.
CREATE TABLE credits (
    account_id bigint      NOT NULL REFERENCES accounts ON DELETE CASCADE,
    number     bigint      NOT NULL, -- counts the account's credits, from 1
    id         text COLLATE "C" NOT NULL,
    amount     bigint      NOT NULL,
    note       text        NOT NULL,
    created_at timestamptz NOT NULL,
    created_by text        NOT NULL,
    PRIMARY KEY (account_id, number),
    UNIQUE (account_id, id)
);

-- The sum of each account's credits. What it has spent is in quota_checkpoints, under the rule account:balance.
CREATE TABLE balances (
    account_id    bigint PRIMARY KEY REFERENCES accounts ON DELETE CASCADE,
    granted       bigint NOT NULL,
    credits       bigint NOT NULL,
    sent          bigint NOT NULL DEFAULT 0, -- how many of the credits Redis is known to have had
    latest_credit bigint NOT NULL            -- the latest amount above zero
);
CREATE INDEX ON balances (account_id) WHERE sent < credits;

-- The overrides that an account had until a change. They say what a quota included in a period that has ended.
CREATE TABLE former_overrides (
    id         bigint GENERATED ALWAYS AS IDENTITY,
    account_id bigint      NOT NULL REFERENCES accounts ON DELETE CASCADE,
    until      timestamptz NOT NULL,
    overrides  jsonb,
    PRIMARY KEY (account_id, id)
);

-- The versions of deleted plans, since lines of the bill that are not yet final need their prices and included amounts.
CREATE TABLE deleted_plan_versions (
    id         bigint      PRIMARY KEY,
    plan       jsonb       NOT NULL,
    saved_at   timestamptz NOT NULL,
    deleted_at timestamptz NOT NULL
);
