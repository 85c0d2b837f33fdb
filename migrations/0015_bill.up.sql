-- metered is the part of the row's figures that was also sent to the account's meter in Redis.
-- final_line is the period's line of the bill, once that can no longer change.
ALTER TABLE billing_totals
    ADD units      jsonb,
    ADD metered    jsonb,
    ADD final_line jsonb;

-- The starts and ends of recent months under the account's former billing anchors and time zones.
ALTER TABLE accounts ADD former_boundaries jsonb;

-- What may keep a bill from being exact: see model.IncidentKind.
CREATE TABLE incidents (
    kind text        NOT NULL,
    at   timestamptz NOT NULL,
    PRIMARY KEY (kind, at)
);

-- The audit log has every move between plans, whichever release made it.
CREATE INDEX ON audit (account_id, at) WHERE kind = 'account' AND action = 'update' AND fields @> '[{"field": "plan"}]';
CREATE VIEW plan_moves AS
SELECT id, account_id, at, field ->> 'from' AS from_plan
FROM audit, jsonb_array_elements(fields) AS field
WHERE kind = 'account' AND action = 'update' AND fields @> '[{"field": "plan"}]' AND field ->> 'field' = 'plan';
