-- The answers to requests that came with an idempotency key. Only the caller's
-- secret, which is not stored, can find a row, test its fingerprint or read its answer.
CREATE TABLE idempotency_records (
    id          bytea PRIMARY KEY,
    fingerprint bytea       NOT NULL,
    answer      bytea,    -- null once an account that it mentions is deleted
    account_ids bigint[], -- the accounts that it mentions
    expires_at  timestamptz NOT NULL
);
CREATE INDEX ON idempotency_records (expires_at);

-- The row stays, so that a repeat does not create the account again. This is a
-- trigger because an instance that does not know the table may delete the account.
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
