-- Instances append what they have counted here, and one at a time folds it into the other tables.
CREATE TABLE usage_batches (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    appended_at timestamptz NOT NULL DEFAULT now(),
    size        bigint      NOT NULL, -- the number of rows in data
    data        bytea       NOT NULL  -- encoded by package usage
);
ALTER TABLE usage_batches ALTER data SET STORAGE EXTERNAL; -- It is deleted too soon for compression to pay.

-- Usage by endpoint, plan and unit. The first three columns are those of usage_minutes. What the
-- released tables have beyond these rows was recorded by the first release, or is a deleted account's.
--
-- A row without a unit has checks and their cost. A row with a unit has only its amount. Minutes
-- have only the rows with a unit, and no endpoint or plan.
CREATE TABLE usage_details (
    account_id bigint      NOT NULL,
    key_id     bigint      NOT NULL,
    plan_id    text COLLATE "C" NOT NULL,
    grain      integer     NOT NULL, -- in seconds
    start      timestamptz NOT NULL,
    endpoint   text COLLATE "C" NOT NULL, -- empty if the checks had no route
    rule       text COLLATE "C" NOT NULL,
    unit       text COLLATE "C" NOT NULL,
    plan       text COLLATE "C" NOT NULL, -- the plan that decided the checks
    requests   bigint      NOT NULL,
    amount     bigint      NOT NULL,
    PRIMARY KEY (account_id, plan_id, grain, start, key_id, endpoint, rule, unit, plan)
);
CREATE INDEX ON usage_details (grain, start);
CREATE INDEX ON usage_details (account_id, plan_id, grain, start) WHERE unit <> '';
-- Without this, reading one key's rows would pass over those of all its account's keys.
CREATE INDEX ON usage_details (key_id, grain, start) WHERE key_id <> 0;

-- The endpoints and units that an account, or a plan's traffic without one, keeps by name on a day.
CREATE TABLE usage_names (
    account_id bigint      NOT NULL,
    plan_id    text COLLATE "C" NOT NULL,
    day        timestamptz NOT NULL,
    names      jsonb       NOT NULL,
    PRIMARY KEY (account_id, plan_id, day)
);

-- The busiest and the most refused addresses and users of each day.
CREATE TABLE usage_callers (
    account_id bigint      NOT NULL,
    key_id     bigint      NOT NULL,
    plan_id    text COLLATE "C" NOT NULL,
    day        timestamptz NOT NULL,
    kind       text COLLATE "C" NOT NULL, -- address or user
    name       text COLLATE "C" NOT NULL,
    day_end    timestamptz NOT NULL,
    allowed    bigint      NOT NULL,
    refused    bigint      NOT NULL,
    cost       bigint      NOT NULL,
    seen_at    timestamptz NOT NULL DEFAULT now(), -- the latest fold that added to the row
    PRIMARY KEY (account_id, plan_id, day, kind, key_id, name)
) WITH (fillfactor = 70);
-- An index on day would tempt the planner to count each scope's rows with it, while the day is new.
CREATE INDEX ON usage_callers (day_end, kind);

-- Set for the refusals of a plan's subjects without an account, whose account_id is -1.
ALTER TABLE refusals ADD plan_id text COLLATE "C" NOT NULL DEFAULT '';

-- This is a trigger because an older instance that does not know the tables may delete the account.
-- Everyone's rows lose the account's share, since the names of endpoints and units are its data too.
CREATE FUNCTION erase_usage_details() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('quotaline usage'));
    WITH erased AS (
        DELETE FROM usage_details WHERE account_id IN (SELECT id FROM deleted) RETURNING *
    ), shares AS (
        SELECT grain, date_bin(grain * interval '1 second', start, 'epoch') AS start, endpoint, rule, unit, plan,
            sum(requests) AS requests, sum(amount) AS amount
        FROM erased GROUP BY 1, 2, 3, 4, 5, 6
    ), remaining AS (
        SELECT d.ctid AS row_id, d.requests - s.requests AS requests, least(greatest(d.amount - s.amount, 0), 4e18) AS amount
        FROM usage_details d JOIN shares s USING (grain, start, endpoint, rule, unit, plan)
        WHERE d.account_id = 0 AND d.plan_id = '' AND d.key_id = 0
    ), emptied AS (
        DELETE FROM usage_details WHERE ctid = ANY(ARRAY(SELECT row_id FROM remaining WHERE requests = 0 AND amount = 0))
    )
    UPDATE usage_details d SET requests = r.requests, amount = r.amount
    FROM remaining r WHERE d.ctid = r.row_id AND (r.requests <> 0 OR r.amount <> 0);

    DELETE FROM usage_names WHERE account_id IN (SELECT id FROM deleted);
    DELETE FROM usage_callers WHERE account_id IN (SELECT id FROM deleted);
    RETURN NULL;
END $$;

CREATE TRIGGER erase_usage_details AFTER DELETE ON accounts
    REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION erase_usage_details();
