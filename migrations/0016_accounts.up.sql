-- The first release leaves all of these null in a new account, and keeps them when it updates one.
ALTER TABLE accounts
    -- The constraint is deferred, so that one write can swap the ids of two accounts.
    ADD external_id  text COLLATE "C" UNIQUE DEFERRABLE INITIALLY DEFERRED,
    ADD emails       jsonb,
    ADD metadata     jsonb,
    -- The scheduled change of plan. Both are set, or neither.
    ADD next_plan_id text COLLATE "C",
    ADD next_plan_at timestamptz,
    -- The former plan, if the latest change of plan was a scheduled one.
    ADD moved_from   text;
CREATE INDEX ON accounts (next_plan_at, id) WHERE next_plan_at IS NOT NULL;
