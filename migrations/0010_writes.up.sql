-- Who issued a link: an operator, a token, or neither for the server itself. A
-- portal session has the issuer of the link that opened it. Both end with them.
ALTER TABLE links
    ADD issuer_operator_id bigint REFERENCES operators ON DELETE CASCADE,
    ADD issuer_token_hash  bytea REFERENCES tokens ON DELETE CASCADE;
ALTER TABLE sessions
    ADD issuer_operator_id bigint REFERENCES operators ON DELETE CASCADE,
    ADD issuer_token_hash  bytea REFERENCES tokens ON DELETE CASCADE;

-- The secrets from before former_hash that are still in their overlap. They count
-- only while older_secrets_for is the key's hash. So they end when a version that
-- does not know these columns rotates the key.
ALTER TABLE keys
    ADD older_secrets     jsonb,
    ADD older_secrets_for bytea;

ALTER TABLE webhooks
    ADD disabled boolean NOT NULL DEFAULT false,
    ADD retry_at timestamptz; -- no event is due before then, as a Retry-After asked
