-- The breakdowns of the running minute and hour, which every fold adds to. One row here stands for all the
-- rows of usage_details and usage_labels that its checks add to: for each unit, and for the hour and the day.
-- So a fold updates few rows, and the large tables are written only when a minute or an hour is over.
CREATE TABLE usage_recent (
    account_id   bigint      NOT NULL,
    key_id       bigint      NOT NULL,
    plan_id      text COLLATE "C" NOT NULL,
    grain        integer     NOT NULL, -- a minute or an hour
    start        timestamptz NOT NULL,
    day          timestamptz NOT NULL, -- the start of the day's row
    endpoint     text COLLATE "C" NOT NULL,
    rule         text COLLATE "C" NOT NULL,
    plan         text COLLATE "C" NOT NULL,
    name         text COLLATE "C" NOT NULL, -- empty if the row does not count for usage_labels
    value        text COLLATE "C" NOT NULL,
    other_labels text COLLATE "C" NOT NULL,
    in_details   boolean     NOT NULL, -- true if it counts for usage_details, which follows from name and other_labels
    units        text COLLATE "C" NOT NULL, -- the names of amounts, separated by spaces
    units_hash   bigint      NOT NULL, -- The names may be too long for an index.
    requests     bigint      NOT NULL,
    cost         bigint      NOT NULL,
    amounts      bigint[]    NOT NULL,
    PRIMARY KEY (account_id, plan_id, grain, key_id, start, day, name, value, other_labels, endpoint, rule, plan, units_hash)
) WITH (fillfactor = 45); -- A fold may update every row of a page. If all fit there twice, no index changes.
CREATE INDEX ON usage_recent (grain, start, account_id);
CREATE INDEX ON usage_recent (key_id) WHERE key_id <> 0;

-- The rows that usage_recent stands for. Several may have the same key, so readers must sum them.
CREATE VIEW usage_recent_expanded AS
WITH by_grain AS (
    SELECT ctid AS row_id, grain AS row_grain, start AS row_start, * FROM usage_recent
    UNION ALL SELECT ctid, 86400, day, * FROM usage_recent WHERE grain = 3600
), by_unit AS (
    SELECT *, unnest(''::text || string_to_array(units, ' ')) AS unit, unnest(cost || amounts) AS amount FROM by_grain
)
SELECT account_id, key_id, plan_id, row_grain AS grain, row_start AS start, endpoint, rule, unit, plan,
    CASE unit WHEN '' THEN requests ELSE 0 END AS requests, amount, name, value, other_labels, in_details, row_id
FROM by_unit WHERE row_grain <> 60 OR unit <> '';

-- Queries read these two views, so their results do not depend on what has been rolled up.
CREATE VIEW usage_details_with_recent AS
SELECT * FROM usage_details
UNION ALL SELECT account_id, key_id, plan_id, grain, start, endpoint, rule, unit, plan, requests, amount
FROM usage_recent_expanded WHERE in_details;

CREATE VIEW usage_labels_with_recent AS
SELECT * FROM usage_labels
UNION ALL SELECT account_id, key_id, plan_id, grain, start, endpoint, rule, unit, plan, requests, amount, name, value, other_labels
FROM usage_recent_expanded WHERE name <> '';

-- This moves rows of usage_recent to the tables that they stand for. The caller holds the usage lock.
-- The order keeps an account's rows on the same pages.
CREATE FUNCTION roll_up_usage(row_ids tid[]) RETURNS void LANGUAGE plpgsql STRICT SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    INSERT INTO usage_details AS d
    SELECT account_id, key_id, plan_id, grain, start, endpoint, rule, unit, plan, sum(requests), greatest(least(sum(amount), 4e18), -4e18)
    FROM usage_recent_expanded WHERE row_id = ANY(row_ids) AND in_details
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9 ORDER BY grain, account_id, key_id
    ON CONFLICT ON CONSTRAINT usage_details_pkey DO UPDATE
    SET requests = d.requests + excluded.requests, amount = greatest(least(d.amount + excluded.amount, 4e18), -4e18);

    INSERT INTO usage_labels AS l
    SELECT account_id, key_id, plan_id, grain, start, endpoint, rule, unit, plan, sum(requests), greatest(least(sum(amount), 4e18), -4e18),
        name, value, other_labels
    FROM usage_recent_expanded WHERE row_id = ANY(row_ids) AND name <> ''
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 14 ORDER BY grain, account_id, key_id
    ON CONFLICT ON CONSTRAINT usage_labels_pkey DO UPDATE
    SET requests = l.requests + excluded.requests, amount = greatest(least(l.amount + excluded.amount, 4e18), -4e18);

    DELETE FROM usage_recent WHERE ctid = ANY(row_ids);
END $$;

-- Triggers run in the order of their names, so erase_usage_details and erase_usage_labels find in their tables all the
-- rows of the accounts, and their share of everyone's. The share of a row that was rolled up earlier is there already.
CREATE FUNCTION erase_recent_usage() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('quotaline usage'));
    PERFORM roll_up_usage(array_agg(ctid)) FROM usage_recent WHERE account_id = 0 AND plan_id = '' AND (endpoint, value, other_labels) IN (
        SELECT endpoint, value, other_labels FROM usage_recent WHERE account_id IN (SELECT id FROM deleted));
    PERFORM roll_up_usage(array_agg(ctid)) FROM usage_recent WHERE account_id IN (SELECT id FROM deleted);
    RETURN NULL;
END $$;

CREATE TRIGGER erase_recent_usage AFTER DELETE ON accounts
    REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION erase_recent_usage();
