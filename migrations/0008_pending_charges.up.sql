-- What quotas admitted while Redis was down, left by instances that stopped before
-- it came back. Any instance applies a charge, and then deletes its row.
CREATE TABLE pending_charges (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id bigint REFERENCES accounts ON DELETE CASCADE, -- null for a plan's subjects without an account
    due_at     timestamptz NOT NULL DEFAULT now(), -- later while an instance has claimed it
    data       bytea NOT NULL -- as the limiter wrote it
);
CREATE INDEX ON pending_charges (account_id);
CREATE INDEX ON pending_charges (due_at);
