-- A link's issuer is an operator, a token, or neither if the server issued it. A portal session has
-- the issuer of the link that opened it. Links and sessions are deleted with their issuer.
ALTER TABLE links
    ADD issuer_operator_id bigint REFERENCES operators ON DELETE CASCADE,
    ADD issuer_token_hash  bytea REFERENCES tokens ON DELETE CASCADE;
ALTER TABLE sessions
    ADD issuer_operator_id bigint REFERENCES operators ON DELETE CASCADE,
    ADD issuer_token_hash  bytea REFERENCES tokens ON DELETE CASCADE;

-- older_secrets holds the secrets from before former_hash whose overlap has not ended. They are
-- valid only while older_secrets_for equals the key's hash, so they stop working when a release
-- that does not know these columns rotates the key.
ALTER TABLE keys
    ADD older_secrets     jsonb,
    ADD older_secrets_for bytea;

ALTER TABLE webhooks
    ADD disabled boolean NOT NULL DEFAULT false,
    ADD retry_at timestamptz; -- from Retry-After: no delivery is due before this time
