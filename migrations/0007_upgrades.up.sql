-- The features that have been used here. An instance that lacks one refuses to
-- start. A migration that older instances cannot run on adds a row too.
CREATE TABLE features (
    name        text PRIMARY KEY,
    description text        NOT NULL, -- for the instances that do not know the name
    used_since  timestamptz NOT NULL DEFAULT now()
);

ALTER TABLE instances
    ADD features text[] NOT NULL DEFAULT '{}', -- those that it understands
    ADD warnings jsonb;
