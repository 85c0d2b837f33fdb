-- Usage by label, by the hour and by the day. The columns up to plan, and the figures, are those of usage_details.
--
-- A check is in one row for each of its labels, so a query reads the rows of one name. Checks without
-- that label are what the totals have beyond those rows.
CREATE TABLE usage_labels (
    account_id   bigint      NOT NULL,
    key_id       bigint      NOT NULL,
    plan_id      text COLLATE "C" NOT NULL,
    grain        integer     NOT NULL,
    start        timestamptz NOT NULL,
    endpoint     text COLLATE "C" NOT NULL,
    rule         text COLLATE "C" NOT NULL,
    unit         text COLLATE "C" NOT NULL,
    plan         text COLLATE "C" NOT NULL,
    requests     bigint      NOT NULL,
    amount       bigint      NOT NULL,
    name         text COLLATE "C" NOT NULL,
    value        text COLLATE "C" NOT NULL,
    other_labels text COLLATE "C" NOT NULL, -- a model.LabelSet, or 'other' if the combination was not kept
    PRIMARY KEY (account_id, plan_id, grain, start, name, key_id, value, other_labels, endpoint, rule, unit, plan)
);
CREATE INDEX ON usage_labels (grain, start);
CREATE INDEX ON usage_labels (key_id, grain, start) WHERE key_id <> 0;

-- Each label's share of a billing period. Unlike usage_labels, it has the period's exact bounds and never expires.
-- A row without a unit has checks and their cost. A row with a unit has only its amount.
CREATE TABLE billing_labels (
    account_id bigint      NOT NULL,
    starts_at  timestamptz NOT NULL,
    name       text COLLATE "C" NOT NULL,
    value      text COLLATE "C" NOT NULL,
    unit       text COLLATE "C" NOT NULL,
    allowed    bigint      NOT NULL,
    refused    bigint      NOT NULL,
    amount     bigint      NOT NULL,
    PRIMARY KEY (account_id, starts_at, name, value, unit)
) WITH (fillfactor = 45);
CREATE INDEX ON billing_labels (name);

-- This does for labels what erase_usage_details does for endpoints and units.
CREATE FUNCTION erase_usage_labels() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('quotaline usage'));
    WITH erased AS (
        DELETE FROM usage_labels WHERE account_id IN (SELECT id FROM deleted) RETURNING *
    ), shares AS (
        SELECT grain, date_bin(grain * interval '1 second', start, 'epoch') AS start, name, value, other_labels, endpoint, rule, unit, plan,
            sum(requests) AS requests, sum(amount) AS amount
        FROM erased GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9
    ), remaining AS (
        SELECT l.ctid AS row_id, l.requests - s.requests AS requests, least(greatest(l.amount - s.amount, 0), 4e18) AS amount
        FROM usage_labels l JOIN shares s USING (grain, start, name, value, other_labels, endpoint, rule, unit, plan)
        WHERE l.account_id = 0 AND l.plan_id = '' AND l.key_id = 0
    ), emptied AS (
        DELETE FROM usage_labels WHERE ctid = ANY(ARRAY(SELECT row_id FROM remaining WHERE requests = 0 AND amount = 0))
    )
    UPDATE usage_labels l SET requests = r.requests, amount = r.amount
    FROM remaining r WHERE l.ctid = r.row_id AND (r.requests <> 0 OR r.amount <> 0);

    DELETE FROM billing_labels WHERE account_id IN (SELECT id FROM deleted);
    RETURN NULL;
END $$;

CREATE TRIGGER erase_usage_labels AFTER DELETE ON accounts
    REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION erase_usage_labels();
