-- The answers to requests that had an idempotency key. Finding a row, testing its fingerprint and
-- reading its answer all need the caller's secret, which is not stored.
CREATE TABLE idempotency_records (
    id          bytea PRIMARY KEY,
    fingerprint bytea       NOT NULL,
    answer      bytea,    -- null once one of account_ids is deleted
    account_ids bigint[], -- the accounts that the answer mentions
    expires_at  timestamptz NOT NULL
);
CREATE INDEX ON idempotency_records (expires_at);

-- The row is kept, so that a retry does not create the account again. This is a trigger because an
-- older instance that does not know the table may delete the account.
CREATE FUNCTION erase_idempotent_answers() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE idempotency_records SET answer = NULL, account_ids = NULL
    WHERE id IN (
        SELECT r.id FROM idempotency_records r, unnest(r.account_ids) mentioned
        WHERE mentioned IN (SELECT id FROM deleted));
    RETURN NULL;
END $$;

CREATE TRIGGER erase_idempotent_answers AFTER DELETE ON accounts
    REFERENCING OLD TABLE AS deleted FOR EACH STATEMENT EXECUTE FUNCTION erase_idempotent_answers();
