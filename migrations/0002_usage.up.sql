-- Whose usage a row holds:
--   account_id, key_id   a key's; with key_id 0, the account's checks without a key
--   plan_id              that of a plan's subjects without an account
--   none of them         everyone's, summed
-- rule is the rule that refused, or empty for what was allowed.
CREATE TABLE usage_minutes (
    account_id bigint      NOT NULL,
    key_id     bigint      NOT NULL,
    start      timestamptz NOT NULL,
    requests   bigint      NOT NULL,
    cost       bigint      NOT NULL,
    plan_id    text COLLATE "C" NOT NULL,
    rule       text COLLATE "C" NOT NULL,
    PRIMARY KEY (account_id, key_id, plan_id, start, rule)
) WITH (fillfactor = 80);
CREATE INDEX ON usage_minutes (start);

-- Hours and UTC days also keep their busiest minute.
CREATE TABLE usage_hours (
    LIKE usage_minutes INCLUDING ALL,
    peak_requests bigint NOT NULL,
    peak_cost     bigint NOT NULL
) WITH (fillfactor = 80);
CREATE TABLE usage_days (LIKE usage_hours INCLUDING ALL) WITH (fillfactor = 80);
CREATE INDEX ON usage_days (start) WHERE rule <> '';

-- Billing periods need not start on the hour, so they have totals of their own.
CREATE TABLE billing_totals (
    account_id bigint      NOT NULL,
    starts_at  timestamptz NOT NULL,
    ends_at    timestamptz NOT NULL,
    allowed    bigint      NOT NULL,
    refused    bigint      NOT NULL,
    cost       bigint      NOT NULL,
    PRIMARY KEY (account_id, starts_at)
) WITH (fillfactor = 80);

-- The last batch that each process has landed, so that a retry never counts twice.
CREATE TABLE usage_flushes (
    writer     text PRIMARY KEY,
    sequence   bigint      NOT NULL,
    flushed_at timestamptz NOT NULL DEFAULT now()
);

-- A sample of each key's latest 429s.
CREATE TABLE refusals (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id     bigint      NOT NULL,
    key_id         bigint      NOT NULL,
    at             timestamptz NOT NULL,
    retry_after_ms bigint      NOT NULL,
    route          text        NOT NULL,
    rule           text        NOT NULL
);
CREATE INDEX ON refusals (account_id, key_id);
