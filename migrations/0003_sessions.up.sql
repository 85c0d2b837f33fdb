CREATE TABLE sign_in_links (
    hash       bytea PRIMARY KEY,
    name       text        NOT NULL,
    role       text        NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE sessions (LIKE sign_in_links INCLUDING ALL);
