-- Copies of the quotas in Redis. Both totals only grow; their difference is what
-- is used. Months stay for billing.
CREATE TABLE quota_checkpoints (
    account_id bigint      NOT NULL,
    key_id     bigint      NOT NULL, -- 0 for what is counted under the account
    ends_at    timestamptz NOT NULL,
    charged    bigint      NOT NULL,
    refunded   bigint      NOT NULL,
    rule_limit bigint      NOT NULL, -- with overrides, when the latest copy was made
    seen_at    timestamptz NOT NULL, -- that time, by Redis's clock
    rule       text COLLATE "C" NOT NULL, -- in lower case
    period     text COLLATE "C" NOT NULL, -- day or month
    per        text COLLATE "C" NOT NULL, -- account or key
    shadow     boolean     NOT NULL DEFAULT false, -- the rule was, when the latest copy was made
    PRIMARY KEY (account_id, key_id, ends_at, rule, period, per)
) WITH (fillfactor = 70);
CREATE INDEX ON quota_checkpoints (ends_at);

-- What shadow rules would have refused, by the minute, the hour and the UTC day.
CREATE TABLE shadow_refusals (
    account_id bigint      NOT NULL, -- 0 for a plan's subjects without an account
    grain      interval    NOT NULL,
    start      timestamptz NOT NULL,
    requests   bigint      NOT NULL,
    plan_id    text COLLATE "C" NOT NULL,
    rule       text COLLATE "C" NOT NULL, -- in lower case
    PRIMARY KEY (account_id, grain, start, plan_id, rule)
) WITH (fillfactor = 80);
CREATE INDEX ON shadow_refusals (plan_id, grain, start);

ALTER TABLE instances
    ADD degraded    bigint NOT NULL DEFAULT 0, -- checks, since it started
    ADD degraded_at timestamptz;
