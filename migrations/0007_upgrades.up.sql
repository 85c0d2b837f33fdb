-- The features that this database has used. An instance that lacks one refuses to start. A
-- migration that is incompatible with older instances also adds a row.
CREATE TABLE features (
    name        text PRIMARY KEY,
    description text        NOT NULL, -- shown by instances that do not know the name
    used_since  timestamptz NOT NULL DEFAULT now()
);

ALTER TABLE instances
    ADD features text[] NOT NULL DEFAULT '{}', -- the features that the instance supports
    ADD warnings jsonb;
