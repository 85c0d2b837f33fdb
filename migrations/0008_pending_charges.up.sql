-- Quota usage from a Redis outage, stored by instances that stopped before Redis came back. Any
-- instance may apply a charge, and then deletes its row.
CREATE TABLE pending_charges (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id bigint REFERENCES accounts ON DELETE CASCADE, -- null for a plan's subjects without an account
    due_at     timestamptz NOT NULL DEFAULT now(), -- moved to the end of the lease when claimed
    data       bytea NOT NULL -- encoded by the limiter
);
CREATE INDEX ON pending_charges (account_id);
CREATE INDEX ON pending_charges (due_at);
